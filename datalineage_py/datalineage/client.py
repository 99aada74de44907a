"""The Python interface. The command line calls nothing else."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from datalineage.analysis.answer import Answer, ImpactedNode
from datalineage.analysis.changes import SchemaChange
from datalineage.analysis.impact import analyze
from datalineage.errors import LineageError
from datalineage.graph.facts import Facts, Finding, Source
from datalineage.graph.graph import Graph
from datalineage.graph.link import link
from datalineage.graph.store import Store
from datalineage.outputs.answers import render_answer

if TYPE_CHECKING:
    from datalineage.outputs.warehouse import Published

AnyPath = str | os.PathLike[str]


class Impact:
    """What a change does: `changes`, `nodes`, `owners`, `tests` and `coverage`, as in the JSON format."""

    def __init__(self, answer: Answer, failed: bool) -> None:
        self._answer = answer
        self.changes, self.nodes, self.owners = answer.changes, answer.nodes, answer.owners
        self.tests, self.coverage = answer.tests, answer.coverage
        self.failed = failed  # whether `fail_on` was met

    @property
    def direct(self) -> list[ImpactedNode]:
        return [node for node in self.nodes if node.direct]

    @property
    def transitive(self) -> list[ImpactedNode]:
        return [node for node in self.nodes if not node.direct]

    def to_dict(self) -> dict[str, Any]:
        answer: dict[str, Any] = msgspec.to_builtins(self._answer)
        return answer

    def to_text(self) -> str:
        return render_answer(self.to_dict(), "text")

    def to_markdown(self) -> str:
        return render_answer(self.to_dict(), "markdown")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Syntax trees and facts are many small objects, and the cycle collector would triple the time spent on them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class LineageClient:
    def __init__(
        self,
        api_key: str | None = None,
        url: str | None = None,
        store: AnyPath | None = None,
        progress: Callable[[str], None] = lambda message: None,
    ) -> None:
        """`api_key` is for a server, and the local store needs none."""
        if url or os.environ.get("DATALINEAGE_URL"):
            raise LineageError("This release has no server. Leave out url=, and unset DATALINEAGE_URL.")
        self._folder = Path(store or os.environ.get("DATALINEAGE_STORE") or ".datalineage").resolve()
        self._store = Store(self._folder)
        self._progress = progress

    @_without_collection()
    def discover(
        self,
        sources: str | Sequence[str] | None = None,
        *,
        dialect: str | None = None,
        target: str | None = None,
        profiles_dir: AnyPath | None = None,
        compile: bool = True,
    ) -> Graph:
        """Read the sources into the store, all or none, and return the graph of everything that it holds."""
        from datalineage.config import read_config
        from datalineage.sources.discovery import discover_source, sources_in
        from datalineage.sources.request import DbtOptions, Request
        from datalineage.sql.dialects import dialect_named

        here = Path.cwd()
        config = read_config(here)
        uris = [sources] if isinstance(sources, str) else sources or config.uris or sources_in(here)
        if not uris:
            raise LineageError(f"Found nothing to discover in {here}. Name a source, such as dbt://DIR.")
        dialect_named(dialect or config.dialect)
        options = DbtOptions(_absolute(profiles_dir), target, compile)
        request = Request(here, _now(), self._folder, self._stored, self._progress, dialect or config.dialect, options)
        found: dict[str, Source] = {}
        for uri in uris:
            source = discover_source(uri, request)
            found[source.source_id] = source
        self._store.save(list(found.values()))
        return link([*found.values(), *self._store.sources(excluding=found)])

    def forget(self, source_id: str) -> None:
        """Drop a source's facts from the store, and from the warehouse at the next `publish`."""
        known = [source.source_id for source in self._sources() if not source.is_forgotten]
        if source_id not in known:
            raise LineageError(f"The store has no source '{source_id}'. It has: {', '.join(known)}.")
        self._store.save([Source(source_id, "", _now())])

    def _stored(self, source_id: str) -> Facts:
        return next((source.facts for source in self._store.sources(only=source_id)), Facts())

    def _sources(self) -> list[Source]:
        sources = self._store.sources()
        if not sources:
            raise LineageError(f"The store {self._store.file} is empty. Run `datalineage discover` first.")
        return sources

    @_without_collection()
    def graph(self) -> Graph:
        return link(self._sources())

    @_without_collection()
    def analyze_impact(
        self,
        change: SchemaChange | Sequence[SchemaChange],
        *,
        boundary: bool = False,
        depth: int | None = None,
        fail_on: str | Sequence[str] = (),
    ) -> Impact:
        changes = [change] if isinstance(change, SchemaChange) else change
        gate = [fail_on] if isinstance(fail_on, str) else fail_on
        return Impact(*analyze(self.graph(), changes, datetime.now(timezone.utc), boundary, depth, gate))

    def findings(self) -> list[Finding]:
        return self.graph().findings

    @_without_collection()
    def export(self) -> dict[str, list[dict[str, Any]]]:
        """`nodes`, `edges`, `columns`, `column_edges` and `findings`, with the columns of the warehouse tables."""
        from datalineage.outputs.tables import graph_rows

        return graph_rows(self.graph())

    @_without_collection()
    def publish(
        self, project_dir: AnyPath | None = None, *, profiles_dir: AnyPath | None = None, target: str | None = None
    ) -> Published:
        """Put the graph into the package's tables, with the dbt project's own profile."""
        from datalineage.outputs.warehouse import publish
        from datalineage.sources.discovery import dbt_project_in
        from datalineage.sources.request import DbtOptions

        project = _absolute(project_dir or os.environ.get("DBT_PROJECT_DIR")) or dbt_project_in(Path.cwd())
        return publish(
            self._sources(), project, DbtOptions(_absolute(profiles_dir), target), self._folder, self._progress
        )

    @_without_collection()
    def resolve_sql(
        self, file: AnyPath, dialect: str | None, schema: AnyPath | None = None
    ) -> dict[str, list[dict[str, Any]]]:
        """The `column_edges` and `findings` of one SQL file, without the store."""
        from datalineage.outputs.tables import column_edge_rows, finding_rows
        from datalineage.sources.sql_file import sql_file_facts

        facts = sql_file_facts(Path(file), dialect, _absolute(schema))
        return {"column_edges": column_edge_rows(facts.flows), "findings": finding_rows(facts.findings)}


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def _absolute(path: AnyPath | None) -> Path | None:
    return Path(path).expanduser().resolve() if path else None
