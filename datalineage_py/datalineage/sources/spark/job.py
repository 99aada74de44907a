"""Gathers the queries of an application, over all its runs, into facts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from datalineage.graph.facts import ANY_COLUMN, Columns, Edge, Facts, Flow, Node, Use, job_id, table_ref
from datalineage.sources.spark import findings
from datalineage.sources.spark.executions import Query
from datalineage.sources.spark.provenance import Gap

_PRUNED_NOTE = "by its event log, which omits columns that Spark pruned"


class _UseKey(NamedTuple):
    column: str
    child_column: str | None
    kind: str


@dataclass
class _Route:
    """From one dataset to another, or to the job itself."""

    certainty: dict[_UseKey, bool] = field(default_factory=dict)
    gaps: set[Gap] = field(default_factory=set)

    def add(self, key: _UseKey, certain: bool) -> None:
        self.certainty[key] = self.certainty.get(key, False) or certain

    def uses(self) -> list[Use]:
        keys = sorted(self.certainty, key=lambda key: (key.column, key.child_column or "", key.kind))
        uses = [Use(*key, certain=self.certainty[key]) for key in keys]
        uses.append(Use(ANY_COLUMN, None, "mention", certain=False))
        if self.gaps:
            uses.append(Use(ANY_COLUMN, None, "opaque", "opaque"))
        return uses


class Job:
    """Its size depends on how many datasets and columns the application uses, not on how many queries."""

    def __init__(self) -> None:
        self._routes: dict[tuple[str, str | None], _Route] = defaultdict(_Route)
        self._columns: dict[str, Columns] = {}
        # Each with the last log that shows it.
        self._reads: dict[str, str] = {}
        self._writes: dict[str, str] = {}
        self._gaps: dict[Gap, str] = {}
        self._unnamed_reads: dict[str, str] = {}
        self._unnamed_writes: dict[str, str] = {}

    def add(self, query: Query, log: str) -> None:
        provenance, target = query.provenance, query.target
        self._reads |= dict.fromkeys(query.reads, log)
        self._unnamed_reads |= dict.fromkeys(query.unnamed_reads, log)
        if query.unnamed_write:
            self._unnamed_writes[query.unnamed_write] = log
        if target:
            self._writes[target] = log
        if target and provenance.output:
            names = [value.column.name for value in provenance.output]
            self._columns[target] = Columns(table_ref(target), names, complete=not query.is_insert)

        for dataset in query.reads:
            gaps = provenance.gaps.get(dataset, set())
            self._routes[dataset, target].gaps |= gaps
            self._gaps |= dict.fromkeys(gaps, log)
        for origin, output in provenance.uses():
            # An insert renames columns to those of its table, even under `select *`.
            certain = origin.hold == "named" and not (query.is_insert and origin.kind == "identity")
            key = _UseKey(origin.column, output if target else None, origin.kind)
            self._routes[origin.dataset, target].add(key, certain)

    def facts(self, name: str, now: str) -> Facts:
        job = job_id("spark", name)
        facts = Facts(nodes=[Node(job, name, "spark", "job", last_seen=now)])
        for dataset, log in sorted(self._reads.items()):
            facts.edges.append(Edge(table_ref(dataset), job, "reads", "observed", log))
        for dataset, log in sorted(self._writes.items()):
            facts.edges.append(Edge(job, table_ref(dataset), "writes", "observed", log))
        facts.columns += self._columns.values()

        hidden: dict[Gap, set[str]] = defaultdict(set)
        for dataset, target in sorted(self._routes, key=lambda ends: (ends[0], ends[1] or "")):
            route = self._routes[dataset, target]
            note = findings.gap_cause(min(route.gaps)) if route.gaps else _PRUNED_NOTE
            child = table_ref(target) if target else job
            facts.flows.append(Flow(table_ref(dataset), child, job, route.uses(), note=note))
            for gap in route.gaps:
                hidden[gap].add(dataset)

        facts.findings += [
            *(findings.hidden_columns(job, gap, hidden[gap], log) for gap, log in sorted(self._gaps.items())),
            *(findings.unnamed_read(job, *unnamed) for unnamed in sorted(self._unnamed_reads.items())),
            *(findings.unnamed_write(job, *unnamed) for unnamed in sorted(self._unnamed_writes.items())),
        ]
        if not facts.edges and not facts.findings:
            facts.findings.append(findings.no_queries(job))
        return facts
