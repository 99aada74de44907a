"""Logs that real Spark wrote, against answers written down from the jobs."""

from pathlib import Path

import msgspec
import pytest
import yaml

from datalineage.graph.facts import Columns, Edge, Facts, Flow, Node, Use

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = yaml.safe_load((FIXTURES / "expected.yml").read_text(encoding="utf-8"))
JOB = "job.spark.every_operator"
PRUNED = Use("*", None, "mention", "name", certain=False)
PRUNED_NOTE = "by its event log, which omits columns that Spark pruned"


@pytest.fixture(scope="module", params=["spark4", "spark35"])
def facts(request, read_logs):
    return read_logs(FIXTURES / request.param)


def short(node_id):
    return node_id.removeprefix("table:").removeprefix("spark_catalog.")


def spelled(use):
    child = f" > {use.child_column}" if use.child_column else ""
    return f"{use.column} {use.kind}{child}{'' if use.certain else ' ~'}"


@pytest.mark.parametrize("target", EXPECTED)
def test_each_write_has_its_own_inputs_and_uses(facts, target):
    found = {
        short(flow.parent_id): sorted(spelled(use) for use in flow.uses if use != PRUNED)
        for flow in facts.flows
        if short(flow.child_id) == target
    }
    assert found == {table: sorted(uses) for table, uses in EXPECTED[target].items()}


def test_edges_are_those_of_the_successful_queries(facts):
    reads = {(table, JOB, "reads") for inputs in EXPECTED.values() for table in inputs}
    writes = {(JOB, target, "writes") for target in [*EXPECTED, "out.wide"] if target != JOB}
    found = [(short(edge.parent_id), short(edge.child_id), edge.kind) for edge in facts.edges]
    assert sorted(found) == sorted(reads | writes)


def test_every_flow_allows_for_pruned_columns(facts):
    assert [flow for flow in facts.flows if PRUNED not in flow.uses or not flow.note] == []


def test_a_wide_write_is_whole_although_its_command_is_cut(facts):
    names = [f"c{number}" for number in range(30)]
    (flow,) = (flow for flow in facts.flows if short(flow.child_id) == "out.wide")
    assert {(use.column, use.child_column) for use in flow.uses if use != PRUNED} == {
        ("user_id", name) for name in names
    }
    assert Columns(flow.child_id, names) in facts.columns


@pytest.mark.parametrize(
    ("target", "names", "complete"),
    [
        ("out.joined", ["country", "spent", "statuses", "orders"], True),
        ("out.scripted", ["line"], True),
        ("out.hive_created", ["address"], True),
        ("out.hive_inserted", ["id", "label"], False),
        ("contacts", ["id"], True),
    ],
)
def test_written_columns(facts, target, names, complete):
    found = [(columns.names, columns.complete) for columns in facts.columns if short(columns.node_id) == target]
    assert found == [(names, complete)]


def test_what_cannot_be_seen_is_a_finding(facts):
    any_column = "The job may use any column of spark_catalog.shop.users: "
    assert [(finding.code, finding.cause.removeprefix(any_column), finding.blind) for finding in facts.findings] == [
        (
            "spark_operator_unknown",
            "columns cannot be followed through its HiveScriptTransformation operator.",
            False,
        ),
        ("spark_plan_cut", "Spark cut a list of columns short in its Project operator.", False),
        (
            "spark_plan_unformatted",
            "its event log does not hold the whole plan in the formatted mode.",
            False,
        ),
        ("spark_read_unnamed", "The job reads a list of paths that Spark has cut short.", True),
        ("spark_read_unnamed", "The job reads an RDD or a source that does not name its table.", True),
        ("spark_write_unnamed", "The job writes through AppendData, whose target cannot be named.", False),
    ]


@pytest.mark.parametrize("secret", [b"hunter2", b"jdbc:", b"paid"])
def test_literals_and_connection_strings_are_not_kept(facts, secret):
    assert secret not in msgspec.json.encode(facts)


def test_the_shop_job(read_logs, shop_logs):
    job, features = "job.spark.churn_features", "table:spark_catalog.ml.churn_features"
    users, orders = "table:spark_catalog.analytics.dim_users", "table:spark_catalog.analytics.fct_orders"
    facts = read_logs(shop_logs)
    log = facts.edges[0].file
    assert log.endswith(next(shop_logs.iterdir()).name)

    user_uses = [
        Use("region", "region", "identity", certain=False),
        Use("signup_channel", "signup_channel", "identity", certain=False),
        Use("signup_date", "tenure_days", "transformation"),
        Use("user_id", None, "join"),
        Use("user_id", "user_id", "identity", certain=False),
    ]
    order_uses = [
        Use("amount", "total_spent", "aggregation"),
        Use("order_date", "days_since_last_order", "aggregation"),
        Use("order_id", "order_count", "aggregation"),
        Use("status", None, "filter"),
        Use("user_id", None, "group"),
        Use("user_id", None, "join"),
    ]
    kept = ["user_id", "signup_channel", "region"]
    assert facts == Facts(
        nodes=[Node(job, "churn_features", "spark", "job", last_seen="2025-06-01T00:00:00Z")],
        edges=[
            Edge(users, job, "reads", "observed", log),
            Edge(orders, job, "reads", "observed", log),
            Edge(job, features, "writes", "observed", log),
        ],
        flows=[
            Flow(users, features, job, [*user_uses, PRUNED], note=PRUNED_NOTE),
            Flow(orders, features, job, [*order_uses, PRUNED], note=PRUNED_NOTE),
        ],
        columns=[Columns(features, [*kept, "tenure_days", "days_since_last_order", "order_count", "total_spent"])],
    )
