"""What a column change really does to a compiled dbt project, according to DuckDB's binder.

Nothing here imports `datalineage`: this is the answer that it is held to.
"""

import heapq
import json
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Literal

from benchmarks.binder import Binder, BindError, Column, Columns, quote

Json = dict[str, Any]
Kind = Literal["rename", "drop", "add"]

EPHEMERAL_PREFIX = "__dbt__cte__"


@dataclass(frozen=True)
class Change:
    """A change to a table's output. For `add`, `column` is the new last column."""

    kind: Kind
    node_id: str
    column: str
    new_name: str = ""
    added_type: str = "VARCHAR"

    def __str__(self) -> str:
        suffix = f" to {self.new_name}" if self.kind == "rename" else ""
        return f"{self.kind} {self.node_id}.{self.column}{suffix}"

    def apply(self, columns: Columns) -> Columns:
        if self.kind == "add":
            return (*columns, Column(self.column, self.added_type))
        if self.column not in names(columns):
            raise ValueError(f"{self.node_id} has no column {self.column}")
        if self.kind == "drop":
            return tuple(column for column in columns if column.name != self.column)
        return tuple(Column(self.new_name if name == self.column else name, type_) for name, type_ in columns)


@dataclass
class Answer:
    """Models by `unique_id`; each break comes with the binder's message."""

    breaks: dict[str, str] = field(default_factory=dict)
    reshaped: set[str] = field(default_factory=set)


def names(columns: Columns) -> list[str]:
    return [column.name for column in columns]


def read_artifacts(folder: Path) -> tuple[Json, Json]:
    """The manifest and the catalog."""
    manifest, catalog = (json.loads((folder / name).read_bytes()) for name in ("manifest.json", "catalog.json"))
    return manifest, catalog


class Engine:
    """A project as empty tables. Raises `BindError` if a model does not bind before any change."""

    def __init__(self, manifest: Json, catalog: Json) -> None:
        nodes = {
            node_id: node
            for node_id, node in (manifest["sources"] | manifest["nodes"]).items()
            if node["resource_type"] in ("source", "seed", "snapshot", "model")
        }
        self._binder = Binder()
        self._relations = {node_id: _relation(node, manifest) for node_id, node in nodes.items()}
        self.queries = {
            node_id: _own_query(node)
            for node_id, node in nodes.items()
            if node["resource_type"] == "model" and node["language"] == "sql"
        }
        self.parents = self._find_parents(nodes)
        self.readers: dict[str, list[str]] = {node_id: [] for node_id in nodes}
        for node_id, parents in self.parents.items():
            for parent in parents:
                self.readers[parent].append(node_id)
        self._order = list(TopologicalSorter(self.parents).static_order())
        self._position = {node_id: position for position, node_id in enumerate(self._order)}
        self.columns: dict[str, Columns] = {}
        self._create_tables(nodes, catalog["sources"] | catalog["nodes"])

    def answer(self, change: Change) -> Answer:
        """Make the change, rebind the readers of each table that differs, and undo it all."""
        answer = Answer()
        replaced: list[str] = []
        waiting: list[int] = []

        def replace(node_id: str, columns: Columns) -> None:
            self._binder.create_table(self._relations[node_id], columns)
            replaced.append(node_id)
            for reader in self.readers[node_id]:
                if self._position[reader] not in waiting:
                    heapq.heappush(waiting, self._position[reader])

        try:
            replace(change.node_id, change.apply(self.columns[change.node_id]))
            while waiting:
                node_id = self._order[heapq.heappop(waiting)]
                try:
                    columns = self._binder.bind(self.queries[node_id])
                except BindError as error:
                    # It counts as mended, so its table keeps the old columns.
                    answer.breaks[node_id] = str(error)
                    continue
                if set(names(columns)) != set(names(self.columns[node_id])):
                    answer.reshaped.add(node_id)
                if names(columns) != names(self.columns[node_id]):
                    replace(node_id, columns)
        finally:
            for node_id in replaced:
                self._binder.create_table(self._relations[node_id], self.columns[node_id])
        return answer

    def _find_parents(self, nodes: dict[str, Json]) -> dict[str, list[str]]:
        """What each model reads, by `ref()` or by spelling out a schema and a table."""
        by_name = {
            (node["schema"].lower(), (node.get("alias") or node["identifier"]).lower()): node_id
            for node_id, node in nodes.items()
            if node["relation_name"]
        }
        parents = {}
        for node_id, query in self.queries.items():
            named = {by_name[name] for name in self._binder.tables_named(query) if name in by_name}
            declared = nodes.keys() & nodes[node_id]["depends_on"]["nodes"]
            parents[node_id] = sorted((named | declared) - {node_id})
        return parents

    def _create_tables(self, nodes: dict[str, Json], catalogued: dict[str, Json]) -> None:
        for database, schema in {(node["database"], node["schema"]) for node in nodes.values()}:
            self._binder.create_schema(database, schema)
        # Models start out as the catalog has them too, because an incremental model reads itself.
        for node_id in sorted(nodes.keys() & catalogued.keys()):
            entries = sorted(catalogued[node_id]["columns"].values(), key=lambda entry: entry["index"])
            self._keep(node_id, tuple(Column(entry["name"].lower(), entry["type"]) for entry in entries))
        for node_id in self._order:
            if node_id in self.queries:
                try:
                    self._keep(node_id, self._binder.bind(self.queries[node_id]))
                except BindError as error:
                    raise BindError(f"{node_id} does not bind as it stands. {error}") from error

    def _keep(self, node_id: str, columns: Columns) -> None:
        self.columns[node_id] = columns
        self._binder.create_table(self._relations[node_id], columns)


def _relation(node: Json, manifest: Json) -> str:
    is_old = manifest["metadata"]["dbt_schema_version"].endswith(("v10.json", "v11.json"))
    return node["relation_name"] or quote(EPHEMERAL_PREFIX + node["name" if is_old else "alias"])


def _own_query(model: Json) -> str:
    """The compiled SQL, made to read each ephemeral from a table named like its inlined CTE."""
    query: str | None = model.get("compiled_code")
    if query is None:
        raise ValueError(f"{model['unique_id']} has no compiled SQL: run `dbt docs generate`")
    for number, cte in enumerate(model["extra_ctes"]):
        if cte["sql"] not in query:
            raise ValueError(f"{model['unique_id']} does not inline {cte['id']} as its extra_ctes say")
        query = query.replace(cte["sql"], f" __unused_{number} as (select 1)", 1)
    return query
