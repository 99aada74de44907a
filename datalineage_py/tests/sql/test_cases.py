"""Each case in cases/ is resolved in each of its dialects, and all its edges are compared.

An edge reads `parent.column kind child_column`, with `?` if it is uncertain, and with the child's table
where the statement writes one. `findings` lists the codes expected.
"""

import json
from pathlib import Path

import pytest
import yaml

from datalineage import LineageClient

EVERY_DIALECT = "bigquery clickhouse databricks duckdb postgres redshift snowflake spark trino tsql"
SCHEMA = {
    "db.s.t": {"a": "int", "b": "int", "c": "int"},
    "db.s.u": {"a": "int", "d": "int"},
    "db.s.v": {"e": "int", "f": "int"},
    "db.s.w": {"p": "int", "q": "int"},
    "db.other.w": {"z": "int"},
    "db.s.cased": {"id": "int", "ID": "int", "Net Amount": "int"},
    "db.s.n": {
        "id": "int",
        "pt": "struct<x int, y int>",
        "items": "array<struct<sku int, qty int>>",
        "tags": "array<text>",
        "m": "map<text, int>",
        "j": "json",
    },
}


def cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.yml")):
        for name, case in yaml.safe_load(file.read_text(encoding="utf-8")).items():
            for dialect in case.get("dialects", EVERY_DIALECT).split():
                yield pytest.param(case, dialect, id=f"{file.stem}: {name} [{dialect}]")


def spelled(edge):
    table = "" if edge["child_id"] == "q.sql" else edge["child_id"] + "."
    child = f"{table}{edge['child_column'] or ''}".rstrip(".")
    text = f"{edge['parent_id']}.{edge['parent_column']} {edge['kind']} {child}".strip()
    return text.replace("db.s.", "") + ("" if edge["certain"] else "?")


@pytest.fixture
def resolve(tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))

    def run(sql, dialect):
        (tmp_path / "q.sql").write_text(sql, encoding="utf-8")
        return LineageClient().resolve_sql(tmp_path / "q.sql", dialect, tmp_path / "schema.json")

    return run


@pytest.mark.parametrize(("case", "dialect"), list(cases()))
def test_case(resolve, case, dialect):
    result = resolve(case["sql"], dialect)
    assert [finding["code"] for finding in result["findings"]] == case.get("findings", [])
    expected = [edge.strip() for edge in case["edges"].split(",") if edge.strip()]
    assert sorted(map(spelled, result["column_edges"])) == sorted(expected)


def test_each_edge_has_the_line_that_names_its_column(resolve):
    sql = "-- heading\n\ncreate table x as\nselect\n  u.*,\n  b + 1 as y\nfrom t\njoin u on u.d = t.c"
    lines = {spelled(edge): edge["line"] for edge in resolve(sql, "duckdb")["column_edges"]}
    assert lines == {
        "u.a star x.a": 5,
        "u.d star x.d": 5,
        "t.b transformation x.y": 6,
        "u.d join x": 8,
        "t.c join x": 8,
    }


def test_a_finding_has_its_line_and_quotes_no_sql(resolve):
    [finding] = resolve("select a from t;\n\nselect 'hunter2' 'x' from from t", "postgres")["findings"]
    assert finding["line"] == 3
    assert "hunter2" not in finding["cause"]


@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("select 1 as x from t where " + " or ".join(f"a = {n}" for n in range(3000)), ["t.a filter"]),
        (" union all ".join(["select a from t"] * 2000), ["t.a identity a"]),
        (
            "with c0 as (select a from t), "
            + ", ".join(f"c{n + 1} as (select * from c{n})" for n in range(1500))
            + " select * from c1500",
            ["t.a identity a"],
        ),
    ],
    ids=["ors", "unions", "ctes"],
)
def test_long_chains_do_not_exhaust_the_stack(resolve, sql, edges):
    result = resolve(sql, "duckdb")
    assert (list(map(spelled, result["column_edges"])), result["findings"]) == (edges, [])


def test_many_doubled_quotes_in_dynamic_sql_do_not_hang(resolve):
    sql = 'execute immediate "select ' + "''a'', " * 200 + '" || x'
    assert [finding["code"] for finding in resolve(sql, "snowflake")["findings"]] == ["sql_dynamic"]
