"""What a log fails to show, and how to get more."""

from __future__ import annotations

from datalineage.graph.facts import Finding
from datalineage.sources.spark.provenance import Gap

_GAPS = {
    "spark_plan_cut": (
        "Spark cut a list of columns short in its {operator} operator",
        "Raise spark.sql.debug.maxToStringFields, and run the job again.",
    ),
    "spark_plan_unformatted": (
        "its event log does not hold the whole plan in the formatted mode",
        "Set spark.sql.ui.explainMode=formatted (Spark 3.1 or later), leave spark.sql.maxPlanStringLength "
        "unset, and run the job again.",
    ),
    "spark_operator_unknown": (
        "columns cannot be followed through its {operator} operator",
        "No Spark setting shows more. Check the job's code for the columns that it needs.",
    ),
}


def gap_cause(gap: Gap) -> str:
    return _GAPS[gap.code][0].format(operator=gap.operator)


def hidden_columns(job: str, gap: Gap, datasets: set[str], file: str) -> Finding:
    cause = f"The job may use any column of {', '.join(sorted(datasets))}: {gap_cause(gap)}."
    return Finding(job, gap.code, cause, _GAPS[gap.code][1], file)


def unnamed_read(job: str, what: str, file: str) -> Finding:
    remedy = "Read a table or a single folder by its name, or declare the job as a dbt exposure."
    return Finding(job, "spark_read_unnamed", f"The job reads {what}.", remedy, file, blind=True)


def no_queries(job: str) -> Finding:
    cause = "No successful query of the job reads or writes data. Its log cannot show what RDDs do."
    remedy = "Discover the log of a run that did its work, or declare the job as a dbt exposure."
    return Finding(job, "spark_no_queries", cause, remedy, blind=True)


def unnamed_write(job: str, operator: str, file: str) -> Finding:
    cause = f"The job writes through {operator}, whose target cannot be named."
    remedy = "Whenever this job is impacted, check the readers of what it writes."
    return Finding(job, "spark_write_unnamed", cause, remedy, file)


def incomplete_log(job: str | None, damage: str, file: str, blind: bool) -> Finding:
    cause = f"The event log is incomplete: {damage}."
    remedy = "Discover the whole log of a run that has finished."
    return Finding(job, "spark_log_incomplete", cause, remedy, file, blind=blind)


def unsupported_codec(codec: str, file: str) -> Finding:
    cause = f"The event log is compressed with {codec}, which cannot be read."
    remedy = "Set spark.eventLog.compression.codec=zstd, and run the job again."
    return Finding(None, "spark_log_codec", cause, remedy, file, blind=True)
