"""Where the columns of a plan come from, and what the plan has done with them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from datalineage.sources.spark.expressions import Column

# A value keeps the strongest kind on its way.
_VALUE_KINDS = ("identity", "transformation", "aggregation", "window")
_STEERING_KINDS = frozenset({"filter", "join", "group", "window", "sort"})


class Origin(NamedTuple):
    """A column of a dataset, and how it has been used."""

    dataset: str
    column: str
    kind: str = "identity"
    # `passed` may be the work of `*`. `positional` has lost its name in a union: no code can spell it.
    hold: Literal["named", "passed", "positional"] = "passed"

    def named(self) -> Origin:
        return self._replace(hold="named") if self.hold == "passed" else self

    def positional(self) -> Origin:
        return self._replace(hold="positional") if self.hold == "passed" else self

    def through(self, kind: str) -> Origin:
        return self._replace(kind=max(self.kind, kind, key=_VALUE_KINDS.index))


class Value(NamedTuple):
    """A column of an operator's output."""

    column: Column
    origins: frozenset[Origin] = frozenset()


class Gap(NamedTuple):
    """Why some uses of a dataset cannot be seen."""

    code: str
    operator: str = ""


@dataclass
class Provenance:
    output: list[Value] = field(default_factory=list)
    gaps: dict[str, set[Gap]] = field(default_factory=dict)
    # Uses that rows depend on.
    steering: set[Origin] = field(default_factory=set)
    # Null checks and local sorts, which Spark also adds by itself to serve a join, a group or a window.
    implied: set[Origin] = field(default_factory=set)
    # Computed on, whether or not the result reaches the output, as in a cached plan.
    computed: set[Origin] = field(default_factory=set)

    def add_gap(self, datasets: Iterable[str], gap: Gap) -> None:
        for dataset in datasets:
            self.gaps.setdefault(dataset, set()).add(gap)

    def uses(self) -> list[tuple[Origin, str | None]]:
        """Each use, with the output column that it flows into."""
        uses: list[tuple[Origin, str | None]] = [(origin, None) for origin in self.steering]
        uses += [(origin, value.column.name) for value in self.output for origin in value.origins]

        steered = {origin._replace(kind="") for origin, _ in uses if origin.kind in _STEERING_KINDS}
        for origin in self.implied:
            if steered.isdisjoint({origin._replace(kind=""), origin.named()._replace(kind="")}):
                uses.append((origin, None))

        named = {origin[:2] for origin, _ in uses if origin.hold == "named"}
        unused = (origin for origin in self.computed if origin.hold == "named" and origin[:2] not in named)
        return uses + [(origin._replace(kind="mention"), None) for origin in unused]
