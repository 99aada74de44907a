"""Columns are really renamed, dropped and added in DuckDB, and each model below is bound again."""

import pytest

from benchmarks.artifacts import write_artifacts
from benchmarks.engine import Engine, read_artifacts
from benchmarks.exactness import compare, draw_changes
from benchmarks.project import generate
from benchmarks.shapes import QUIETLY_WRONG_SHAPES

KINDS = ("rename", "drop", "add")


def engine_for(project, folder):
    write_artifacts(project, folder)
    return Engine(*read_artifacts(folder))


@pytest.mark.parametrize("seed", range(12))
def test_breaks_and_reshaped_equal_the_engines(tmp_path, seed):
    engine = engine_for(generate(40, seed, without=QUIETLY_WRONG_SHAPES), tmp_path)
    changes = [change for kind in KINDS for change in draw_changes(engine, kind, 40, seed, collisions=0)]
    report = compare(tmp_path, engine, changes)
    assert not report.wrong, str(report)
    assert not any(comparison.given("unknown") for comparison in report.comparisons)


@pytest.mark.parametrize("with_catalog", [True, False])
@pytest.mark.parametrize("seed", range(100, 106))
def test_no_break_looks_safe(tmp_path, seed, with_catalog):
    """With all shapes and colliding names we break some models that DuckDB binds wrongly, and those below wait."""
    engine = engine_for(generate(40, seed), tmp_path)
    changes = [change for kind in KINDS for change in draw_changes(engine, kind, 40, seed)]
    for comparison in compare(tmp_path, engine, changes, with_catalog).comparisons:
        missed = comparison.missed_breaks - comparison.given("unknown")
        assert not missed or (comparison.false_breaks and missed <= comparison.verdicts.keys()), str(comparison)
