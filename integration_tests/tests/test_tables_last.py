"""What users have in and on the tables outlasts whatever is run next."""

import json
import subprocess

import pytest

from integration_tests.tests.warehouses import DuckDB, Postgres
from integration_tests.tests.workbench import verdicts

ODD = "it's \"so\" \\ \\' \\n \\u0000 {{ x }} {% y %} {# z #} {{{ $$ $a$ ${x} %s :1 ; -- /* \n\t end 🙂 é"
NODES = "select name from lineage_nodes order by name"


def publish(bench):
    bench.cli("discover")
    bench.cli("publish")


def test_text_arrives_unchanged(small, new_warehouse):
    bench = small(new_warehouse)
    name = ODD.replace("\n\t", "").replace(";", "")  # Airflow separates owners with it
    raw = f"{{% raw %}}{ODD}\0{{% endraw %}}"
    documented = {"name": "users", "description": raw, "columns": [{"name": "user_id", "description": raw}]}
    bench.write("models/docs.yml", json.dumps({"models": [documented]}, ensure_ascii=False))
    bench.edit("dags/mail.py", "'owner': 'mo'", f"'owner': {name!r}")
    bench.edit("dags/mail.py", "select user_id", 'select user_id, "it\\\'s 🙂 $$ ${x} \\\\"')
    bench.build_package()
    described = "select description from lineage_{} where node_id = 'model.small.users' and description <> ''"
    assert bench.rows(described.format("nodes")) == bench.rows(described.format("columns")) == [(ODD,)]

    publish(bench)
    assert bench.rows("select distinct description from lineage_runtime_nodes where description <> ''") == [(ODD,)]
    column = "it's 🙂 $$ ${x} \\"
    assert (column,) in bench.rows("select parent_column from lineage_column_edges")
    answer = json.loads(bench.impact(table="users", rename={column: ODD}, format="json"))
    assert verdicts(answer) == {"mail.list": "breaks"}
    assert bench.rows("select owner, reason from lineage_impact_results") == [
        (name, f"names users.{column}, which is renamed to {ODD}")
    ]


def test_views_grants_and_rows_survive(small, new_warehouse):
    bench = small(new_warehouse)
    bench.build_package()
    bench.rows("create view mine as select name from lineage_nodes")
    if is_postgres := bench.warehouse.name == "postgres":
        bench.rows("grant usage on schema analytics_lineage to analyst; grant select on lineage_nodes to analyst")
    publish(bench)
    bench.impact(table="users")
    bench.build_package("--full-refresh", verb="build")

    everything = [("mail",), ("mail.list",), ("names",), ("users",), ("users",)]
    assert bench.rows("select * from mine order by 1") == everything
    assert bench.rows("select name from lineage_impact_results order by 1") == [("mail.list",), ("names",)]
    if is_postgres:
        assert bench.warehouse.query("select count(*) from analytics_lineage.lineage_nodes", user="analyst") == [(5,)]


@pytest.mark.parametrize("materialized", ["view", "table", "incremental"])
def test_a_project_wide_materialization_changes_no_rows(small, new_warehouse, materialized):
    bench = small(new_warehouse, f"models:\n  +materialized: {materialized}\n  datalineage: {{+schema: lineage}}\n")
    bench.build_package()
    publish(bench)
    bench.impact(table="users")

    def counts():
        return bench.rows("select (select count(*) from lineage_nodes), (select count(*) from lineage_impact_results)")

    assert counts() == [(5, 2)]
    bench.build_package()
    assert counts() == [(5, 2)]


def test_publish_comes_first_and_replaces_only_its_own_sources(small, new_warehouse):
    bench = small(new_warehouse)
    bench.cli("discover", "airflow://dags", "--store", "theirs")
    bench.cli("publish", "--store", "theirs")
    bench.cli("discover", "dbt://.")
    bench.cli("publish")
    [answer] = bench.ask({"table": "raw.users", "drop": "user_id"})
    assert verdicts(answer) == {"mail.list": "breaks", "users": "reshaped"}

    (bench.project / "models/names.sql").unlink()
    bench.build_package()
    assert bench.rows(NODES) == [("mail",), ("mail.list",), ("users",), ("users",)]
    assert bench.rows("select count(*) from lineage_reach") == [(3,)]

    [(airflow,)] = bench.rows("select source_id from lineage_sources where tool = 'airflow'")
    bench.cli("forget", airflow, "--store", "theirs")
    bench.cli("publish", "--store", "theirs")
    assert bench.rows(NODES) == [("users",), ("users",)]
    assert bench.rows("select distinct source_id from lineage_sources") == [("dbt://small",)]


def test_what_changed_outside_a_models_file_is_unknown(small):
    bench = small(DuckDB, "vars: {pick: name}\nmodels:\n  datalineage: {+schema: lineage}\n")
    bench.write("models/picked.sql", "select {{ var('pick') }} from {{ source('raw', 'users') }}")
    publish(bench)
    bench.edit("dbt_project.yml", "name}\nmodels:", "age}\nmodels:\n  small: {users: {+materialized: incremental}}")
    bench.write("models/sneaky.sql", "select age from raw.users")
    [answer] = bench.ask({"table": "raw.users", "drop": "age"})
    assert verdicts(answer) == dict.fromkeys(["picked", "users", "sneaky", "names", "mail.list"], "unknown")


@pytest.mark.services
def test_the_projects_aliases_and_grants_are_followed(small, postgres_port):
    settings = (
        "vars: {datalineage_read_from: analytics_lineage}\n"
        "models:\n  datalineage: {+schema: lineage, +grants: {select: [analyst]}}\n"
    )
    bench = small(lambda folder: Postgres(postgres_port), settings)
    bench.write("macros/alias.sql", "{% macro generate_alias_name(name, node) %}t_{{ node.name }}{% endmacro %}")
    bench.build_package()
    publish(bench)
    bench.rows("grant usage on schema analytics_lineage to analyst")
    [answer] = bench.ask({"table": "raw.users", "drop": "name"}, target="reader")
    assert verdicts(answer) == {"users": "reshaped", "names": "breaks"}


def test_a_newer_format_is_refused(small):
    bench = small(DuckDB)
    publish(bench)
    bench.rows("update lineage_runtime_sources set format_version = 2")
    assert "has format version 2" in bench.impact(table="users", status=1)
    assert "has format version 2" in bench.cli("publish", status=2)


@pytest.mark.services
def test_a_failed_replacement_leaves_the_old_rows(small, postgres_port):
    bench = small(lambda folder: Postgres(postgres_port))
    bench.build_package()
    before = bench.rows(NODES)
    bench.rows("alter table lineage_nodes add check (name <> 'extra')")
    bench.write("models/extra.sql", "select 1 as a")
    assert "violates check constraint" in bench.dbt("run", "--select", "package:datalineage", status=1)
    assert bench.rows(NODES) == before


@pytest.mark.services
def test_a_reader_sees_whole_tables_while_two_publish_and_dbt_runs(small, postgres_port):
    bench = small(lambda folder: Postgres(postgres_port))
    publish(bench)
    commands = [["datalineage", "publish"]] * 2 + [["dbt", "run", "--select", "package:datalineage"]]
    writers = [subprocess.Popen(c, cwd=bench.root, env=bench.environment, stdout=subprocess.DEVNULL) for c in commands]
    seen = set()
    while any(writer.poll() is None for writer in writers):
        seen.update(bench.rows("select (select count(*) from lineage_nodes), (select count(*) from lineage_reach)"))
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert seen == {(5, 5)}
    assert bench.rows("select count(*) from lineage_runtime_nodes") == [(5,)]
