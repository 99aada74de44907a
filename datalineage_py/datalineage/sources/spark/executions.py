"""What one SQL execution reads and writes."""

from __future__ import annotations

from dataclasses import dataclass, field

from datalineage.sources.spark.datasets import Write, read_by, written_by
from datalineage.sources.spark.events import Execution
from datalineage.sources.spark.plan import Operator, Plan
from datalineage.sources.spark.provenance import Gap, Provenance
from datalineage.sources.spark.tracer import trace


@dataclass
class Query:
    reads: set[str]
    # What else it reads, in words, where the log has no name for it.
    unnamed_reads: set[str]
    unnamed_write: str | None = None
    target: str | None = None
    # Rows go into a table that exists, which has given them its own column names and may have more.
    is_insert: bool = False
    provenance: Provenance = field(default_factory=Provenance)


def describe(execution: Execution) -> Query | None:
    """None for a command that moves no data, or that leaves it to the executions that it starts."""
    plan = execution.plan
    if any(operator.name == "CommandResult" for operator in plan.root.walk()):
        return None  # only fetches the result of a command that has had its own execution
    writer, write = _first_write(plan)
    is_logical = _is_command(plan.root)
    if is_logical and (execution.has_children or write is None):
        return None

    reads = [(operator, read) for operator in plan.operators() if (read := read_by(operator))]
    query = Query(
        reads={dataset for _, read in reads for dataset in read.datasets},
        unnamed_reads={_scan_kind(operator) for operator, read in reads if not read.complete},
    )
    top = plan.root
    command, command_write = _first_write(execution.parent.plan) if execution.parent else (None, None)
    command_table = command_write.table if command_write else None
    if writer and write:
        query.target = write.table or command_table or write.path
        query.is_insert = writer.name.startswith("InsertInto") and bool(write.table) and not command_table
    elif command and top.name == "DeserializeToObject":
        # A JDBC write takes its rows as an RDD.
        query.target, top = command_table, top.children[0]
    if not query.target and (unnamed := writer or command):
        query.unnamed_write = unnamed.name

    if is_logical and not plan.is_formatted:
        query.unnamed_reads.add("data that its plan does not list")
    elif is_logical:
        query.provenance.add_gap(query.reads, Gap("spark_operator_unknown", plan.root.name))
    elif plan.is_formatted:
        query.provenance = trace(plan, top)
    else:
        query.provenance.add_gap(query.reads, Gap("spark_plan_unformatted"))
    return query


def _first_write(plan: Plan) -> tuple[Operator, Write] | tuple[None, None]:
    for operator in plan.root.walk():
        if write := written_by(operator):
            return operator, write
    return None, None


def _is_command(root: Operator) -> bool:
    """Such a command has no physical plan: below it is its logical form, under the same name."""
    return root.title.startswith("Execute ") and all(child.name == root.name for child in root.children)


def _scan_kind(operator: Operator) -> str:
    """Never the whole title, which may hold a query."""
    if "JDBC" in operator.title:
        return "a JDBC query"
    if "Location" in operator.fields:
        return "a list of paths that Spark has cut short"
    return "an RDD or a source that does not name its table"
