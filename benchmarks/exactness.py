"""Compare DataLineage's verdicts with DuckDB's binder, on random column changes to a compiled project.

ARTIFACTS is a folder with a fully compiled manifest.json and a catalog.json. Exits 1 if a break is missed.
"""

import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import click

from benchmarks.binder import Column
from benchmarks.engine import Answer, Change, Engine, Kind, names, read_artifacts
from datalineage import LineageClient, SchemaChange

CHANCE_OF_COLLISION = 0.2


class Verdict(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    change: Change
    expected: Answer
    verdicts: Mapping[str, Verdict]

    def given(self, verdict: str) -> set[str]:
        return {node_id for node_id, found in self.verdicts.items() if found.name == verdict}

    @property
    def missed_breaks(self) -> set[str]:
        """An `unknown` on a model that breaks is a miss too."""
        return self.expected.breaks.keys() - self.given("breaks")

    @property
    def false_breaks(self) -> set[str]:
        return self.given("breaks") - self.expected.breaks.keys()

    @property
    def mismatches(self) -> set[str]:
        return self.missed_breaks | self.false_breaks | (self.expected.reshaped ^ self.given("reshaped"))

    def __str__(self) -> str:
        lines = [str(self.change)]
        for node_id in sorted(self.mismatches):
            engine = "reshaped" if node_id in self.expected.reshaped else "unchanged"
            if node_id in self.expected.breaks:
                engine = f"breaks: {self.expected.breaks[node_id]}"
            ours = ": ".join(self.verdicts.get(node_id, ["not listed"]))
            lines += [f"  {node_id}", f"    engine       {engine}", f"    datalineage  {ours}"]
        return "\n".join(lines)


@dataclass(frozen=True)
class Report:
    comparisons: list[Comparison]

    @property
    def wrong(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.mismatches]

    @property
    def missed_breaks(self) -> int:
        return sum(len(comparison.missed_breaks) for comparison in self.comparisons)

    def summary(self) -> str:
        total = len(self.comparisons)
        right = total - len(self.wrong)
        breaks = sum(len(comparison.expected.breaks) for comparison in self.comparisons)
        false = sum(len(comparison.false_breaks) for comparison in self.comparisons)
        unknown = sum(len(comparison.given("unknown")) for comparison in self.comparisons)
        return (
            f"{right} of {total} answers exactly right ({right / total:.1%}); "
            f"{self.missed_breaks} of {breaks} breaks missed, {false} false, {unknown} unknown"
        )

    def __str__(self) -> str:
        return "\n".join([*map(str, self.wrong), self.summary()])


def draw_changes(
    engine: Engine, kind: Kind, count: int, seed: int = 0, collisions: float = CHANCE_OF_COLLISION
) -> list[Change]:
    """Changes to tables that some model reads. Each such table is as likely as any other."""
    random = Random(seed)
    fewest_columns = 2 if kind == "drop" else 1
    tables = sorted(
        node_id
        for node_id, columns in engine.columns.items()
        if engine.readers[node_id] and len(columns) >= fewest_columns
    )
    return [_draw_change(engine, kind, random.choice(tables), random, collisions) for _ in range(count)]


def _draw_change(engine: Engine, kind: Kind, node_id: str, random: Random, collisions: float) -> Change:
    column = random.choice(engine.columns[node_id])
    if kind == "drop":
        return Change(kind, node_id, column.name)
    # Names keep their types, so that what breaks is broken by a name.
    taken = [other for other in _neighbours_columns(engine, node_id) if kind == "add" or other.type == column.type]
    if taken and random.random() < collisions:
        new = random.choice(taken)
    else:
        # A pattern such as COLUMNS('^user') goes on matching one of these and not the other.
        new = Column(random.choice([f"{column.name}_fresh", f"fresh_{column.name}"]), column.type)
    if kind == "add":
        return Change(kind, node_id, new.name, added_type=new.type)
    return Change(kind, node_id, column.name, new.name)


def _neighbours_columns(engine: Engine, node_id: str) -> list[Column]:
    """Columns that the table lacks, but that its readers or their other parents have."""
    neighbours = {other for reader in engine.readers[node_id] for other in (reader, *engine.parents[reader])}
    own = set(names(engine.columns[node_id]))
    return sorted({column for other in neighbours for column in engine.columns[other] if column.name not in own})


def compare(artifacts: Path, engine: Engine, changes: Iterable[Change], with_catalog: bool = True) -> Report:
    """Put each change to the engine, and to DataLineage with a new store. Only SQL models are compared."""
    comparisons = []
    with TemporaryDirectory() as scratch:
        for name in ["manifest.json", "catalog.json"] if with_catalog else ["manifest.json"]:
            shutil.copy(artifacts / name, scratch)
        client = LineageClient(store=Path(scratch, "store"))
        client.discover(sources=[f"dbt://{scratch}"])
        for change in changes:
            if change.kind == "rename":
                question = SchemaChange(table=change.node_id, column_rename={change.column: change.new_name})
            elif change.kind == "drop":
                question = SchemaChange(table=change.node_id, column_drop=[change.column])
            else:
                question = SchemaChange(table=change.node_id, column_add=[change.column])
            verdicts = {
                node.node_id: Verdict(node.verdict, node.reason)
                for node in client.analyze_impact(question).nodes
                # The changed model is listed only for its own configuration, which the engine cannot see.
                if node.node_id in engine.queries and node.node_id != change.node_id
            }
            comparisons.append(Comparison(change, engine.answer(change), verdicts))
    return Report(comparisons)


@click.command(help=__doc__)
@click.argument("artifacts", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--kind", type=click.Choice(get_args(Kind)), default="rename", show_default=True)
@click.option("--changes", "count", type=click.IntRange(min=1), default=400, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(artifacts: Path, kind: Kind, count: int, seed: int) -> None:
    engine = Engine(*read_artifacts(artifacts))
    changes = draw_changes(engine, kind, count, seed)
    reports = {
        "With catalog.json": compare(artifacts, engine, changes),
        "Without catalog.json": compare(artifacts, engine, changes, with_catalog=False),
    }
    for title, report in reports.items():
        if report.wrong:
            click.echo("\n".join([title, *map(str, report.wrong), ""]))
    for title, report in reports.items():
        click.echo(f"{title}: {report.summary()}")
    sys.exit(any(report.missed_breaks for report in reports.values()))


if __name__ == "__main__":
    main()
