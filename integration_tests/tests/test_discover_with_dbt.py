"""Discovery gets compiled SQL from the user's dbt where the manifest lacks it."""

import json

import pytest

from integration_tests.tests.warehouses import DuckDB
from integration_tests.tests.workbench import verdicts

DROP = {"table": "raw.users", "drop": "name"}
EXACT = {"users": "reshaped", "names": "breaks"}


@pytest.fixture
def bench(small):
    return small(DuckDB)


def finding_codes(bench):
    return [(f["node_id"], f["code"]) for f in json.loads(bench.cli("findings", "--format", "json"))["findings"]]


def test_a_project_that_dbt_never_ran_in(bench):
    bench.cli("discover", "dbt://.")
    assert verdicts(bench.ask_cli(DROP)) == EXACT
    assert not (bench.project / "target").exists() and not (bench.project / "logs").exists()


def test_lineage_outlasts_a_manifest_without_sql(bench):
    bench.dbt("parse")
    bench.cli("discover", "dbt://.", "--no-compile")
    assert verdicts(bench.ask_cli(DROP)) == {"users": "unknown", "names": "unknown"}
    bench.cli("discover", "dbt://.")
    bench.cli("discover", "dbt://.", "--no-compile")
    assert (verdicts(bench.ask_cli(DROP)), finding_codes(bench)) == (EXACT, [])


def test_files_newer_than_the_manifest(bench):
    bench.dbt("compile")
    bench.write("models/names.sql", "\n\nselect user_id from {{ ref('users') }}")
    bench.cli("discover", "dbt://.", "--no-compile")
    assert verdicts(bench.ask_cli(DROP)) == {"users": "reshaped", "names": "unknown"}
    assert (None, "old_manifest") in finding_codes(bench)
    assert "older than models/names.sql" in bench.cli("impact", "names", "--fail-on", "unknown", status=1)

    bench.cli("discover", "dbt://.")
    assert verdicts(bench.ask_cli(DROP)) == {"users": "reshaped"}
    assert bench.ask_cli({"table": "users", "drop": "user_id"})["nodes"][0]["location"] == "models/names.sql:3"


def test_a_model_that_needs_a_missing_table_spoils_no_other(bench):
    bench.write(
        "models/needy.sql",
        "{% if execute %}{% do run_query('select * from gone') %}{% endif %}select 1 from {{ ref('users') }}",
    )
    bench.cli("discover", "dbt://.")
    assert verdicts(bench.ask_cli(DROP)) == EXACT | {"needy": "unknown"}
    assert finding_codes(bench) == [("model.small.needy", "not_compiled")]


def test_compiling_goes_on_without_the_warehouse(bench):
    bench.edit("profiles.yml", "outputs:", "outputs:\n    away: {type: duckdb, path: /no/such/folder/shop.duckdb}")
    bench.cli("discover", "dbt://.", "--target", "away")
    assert verdicts(bench.ask_cli(DROP)) == EXACT


def test_a_project_that_does_not_parse_changes_nothing(bench):
    bench.cli("discover", "dbt://.")
    bench.write("models/names.sql", "select {{ ref('nowhere') }}")
    assert "nowhere" in bench.cli("discover", "dbt://.", status=2)
    assert verdicts(bench.ask_cli(DROP)) == EXACT
