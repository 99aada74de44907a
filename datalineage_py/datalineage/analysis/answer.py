"""The answer to a question, in the shape of its JSON."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from datalineage.analysis.changes import Change
from datalineage.analysis.rules import VERDICTS
from datalineage.errors import LineageError
from datalineage.graph.facts import CRITICALITIES


class ImpactedTest(Struct):
    node_id: str
    name: str
    resource_type: str
    verdict: str
    direct: bool
    depth: int
    reason: str
    location: str | None


class ImpactedNode(ImpactedTest):
    tool: str
    label: str
    owner: str | None
    owner_email: str | None
    team: str | None
    criticality: str
    crosses_boundary: bool
    chain: list[str]


class OwnerToTell(Struct):
    owner: str | None  # None gathers the nodes that have no owner
    owner_email: str | None
    team: str | None
    slack: str | None
    verdict: str  # the gravest among their nodes
    nodes: list[str]


class SourceSearched(Struct):
    source_id: str
    tool: str
    discovered_at: str
    age_hours: float


class Gap(Struct):
    node_id: str | None
    name: str | None
    code: str
    cause: str
    remedy: str


class Coverage(Struct):
    sources: list[SourceSearched]
    not_searched: list[str]
    findings: list[Gap]
    notes: list[str]


class Answer(Struct):
    changes: list[Change]
    nodes: list[ImpactedNode]
    owners: list[OwnerToTell]
    tests: list[ImpactedTest]
    coverage: Coverage


def trips_gate(
    fail_on: Sequence[str], nodes: list[ImpactedNode], tests: list[ImpactedTest], has_unread_code: bool
) -> bool:
    """A verdict trips on itself or worse; a criticality on a node that high or higher that breaks or is unknown."""
    if unknown := [level for level in fail_on if level not in (*VERDICTS, *CRITICALITIES)]:
        raise LineageError(f"Cannot fail on '{unknown[0]}'. Choose from: {', '.join((*VERDICTS, *CRITICALITIES))}.")
    found = {node.verdict for node in (*nodes, *tests)}
    found |= {node.criticality for node in nodes if node.verdict in VERDICTS[:2]}
    found |= {"medium" for test in tests if test.verdict in VERDICTS[:2]}
    found |= {"unknown"} if has_unread_code else set()
    return any(
        not found.isdisjoint(scale[: scale.index(level) + 1])
        for level in fail_on
        for scale in (VERDICTS, CRITICALITIES)
        if level in scale
    )
