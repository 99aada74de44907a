"""The facts of a task whose operator runs SQL or moves data."""

from __future__ import annotations

import re
from itertools import product

from msgspec.structs import replace

from datalineage.graph.facts import ANY_COLUMN, Edge, Facts, Flow, Use, table_ref
from datalineage.pycode.text import HOLE, Listing
from datalineage.sources.airflow.dates import without_dates
from datalineage.sources.airflow.fields import Fields, strings_in
from datalineage.sources.airflow.operators import DataOperator
from datalineage.sources.sql_facts import sql_facts
from datalineage.sql import UNKNOWN
from datalineage.sql.dialects import find_dialect

_ARGUMENT = re.compile(r"\{([\w.]+)\}")
_BIND_PARAMETER = re.compile(r"%(?:\(\w+\))?s\b")
_CONNECTION_ARGUMENTS = ("conn_id", "sql_conn_id", "source_conn_id", "gcp_cloudsql_conn_id")
_ABBREVIATIONS = {"bq": "bigquery", "pg": "postgres"}


def data_facts(fields: Fields, operator: DataOperator) -> Facts:
    facts = Facts()
    task, via_id = fields.task, fields.node_id
    file, line = fields.request.relative(task.origin.file), task.origin.line
    dialect = operator.dialect or _dialect_of_connection(fields) or fields.request.dialect
    targets = _datasets(fields, operator.target, "writes", operator.target_is_optional)
    facts.edges += [Edge(via_id, target, "writes", "parsed", file, line) for target in targets]

    if operator.query and (fields.strings(operator.query) or not operator.source):
        if not fields.strings(operator.query):
            fields.report("airflow_sql_unknown", f"No SQL was found in `{operator.query}`.")
        for listing in fields.statements(operator.query):
            query = _statement_facts(fields, listing, dialect)
            query.flows = [each for flow in query.flows for each in _into(flow, targets, operator.by_position)]
            facts.extend(query)
    else:
        for source in _datasets(fields, operator.source, "reads"):
            facts.edges.append(Edge(source, via_id, "reads", "parsed", file, line))
            if operator.copies_columns:
                star = Use(ANY_COLUMN, ANY_COLUMN, "star", "star", line)
                facts.flows += _into(Flow(source, via_id, via_id, [star], file), targets, by_position=False)
    for argument in operator.other_sql:
        for listing in fields.statements(argument):
            facts.extend(_statement_facts(fields, listing, dialect))
    return facts


def _dialect_of_connection(fields: Fields) -> str | None:
    """Connections are usually named after their warehouse, as `snowflake_default` is."""
    connections = strings_in([fields.task.argument(name) for name in _CONNECTION_ARGUMENTS])
    words = [_ABBREVIATIONS.get(word, word) for word in re.findall("[a-z]+", " ".join(connections).lower())]
    return next((word for word in words if word != "generic" and find_dialect(word)), None)


def _statement_facts(fields: Fields, listing: Listing, dialect: str | None) -> Facts:
    sql = listing.code.replace(HOLE, UNKNOWN)
    if fields.task.argument("parameters") is not None:
        sql = _BIND_PARAMETER.sub("null", sql)
    facts = sql_facts(sql, dialect, fields.node_id, fields.request.relative(listing.file))
    for edge in facts.edges:
        edge.line = listing.source_line(edge.line)
        edge.parent_id, edge.child_id = _undated(edge.parent_id), _undated(edge.child_id)
    for columns in facts.columns:
        columns.node_id = _undated(columns.node_id)
    for finding in facts.findings:
        finding.line = listing.source_line(finding.line)
    for flow in facts.flows:
        flow.uses = [replace(use, line=listing.source_line(use.line)) for use in flow.uses]
        flow.parent_id, flow.child_id = _undated(flow.parent_id), _undated(flow.child_id)
    return facts


def _undated(node_id: str) -> str:
    """Spells a file that SQL names as one that an operator's arguments name."""
    if "://" not in node_id:
        return node_id
    return re.sub(rf"(?:{HOLE}|{UNKNOWN}|\*)+", "*", without_dates(node_id))


def _into(flow: Flow, targets: list[str], by_position: bool) -> list[Flow]:
    """Carries the rows that a query returns on to where the operator puts them."""
    if flow.child_id != flow.via_id or not targets:
        return [flow]
    uses = flow.uses
    if by_position:
        # The target's columns are not known, so any of them may take a value, and `*` must keep its width.
        uses = [
            replace(use, child_column=None, kind="positional", binding="width")
            if use.binding == "star"
            else replace(use, child_column=None)
            for use in uses
        ]
    return [replace(flow, child_id=target, uses=uses) for target in targets]


def _datasets(fields: Fields, pattern: str | None, verb: str, optional: bool = False) -> list[str]:
    if pattern is None:
        return []
    arguments = _ARGUMENT.findall(pattern)
    values = [fields.names(argument) for argument in arguments]
    if optional and not any(values):
        return []
    # Only the last part of a table's name is required.
    absent = [HOLE if "://" in pattern or argument == arguments[-1] else "" for argument in arguments]
    choices = [found or [default] for found, default in zip(values, absent, strict=True)]
    names = [_dataset_name(_ARGUMENT.sub("{}", pattern).format(*parts)) for parts in product(*choices)]
    if None in names:
        named = ", ".join(f"`{argument.rpartition('.')[2]}`" for argument in arguments)
        fields.report("airflow_sql_unknown", f"What it {verb} ({named}) is only known when the code runs.")
    return [table_ref(name) for name in names if name]


def _dataset_name(text: str) -> str | None:
    if "://" not in text:
        # BigQuery also writes `project:dataset.table$partition`.
        name = re.sub(rf'[`"]|\$[\d{HOLE}]+$', "", text).replace(":", ".").strip(".")
        return name if name and HOLE not in name else None
    # A key may be a whole URI itself. Credentials and signatures are no part of a name.
    scheme, location = text.split("://")[-2:]
    bucket, _, key = location.partition("?")[0].rpartition("@")[2].partition("/")
    key = re.sub(rf"(?:{HOLE}|\{{\}}|\*)+", "*", key.lstrip("/"))
    return None if HOLE in bucket else f"{scheme.rpartition('/')[2]}://{bucket}/{key}"
