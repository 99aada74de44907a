"""The job that a `SparkSubmitOperator` launches."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from datalineage.graph.facts import Edge, Facts, Node, job_id
from datalineage.pycode.evaluator import Evaluator
from datalineage.pycode.repository import Repository, UnreadableFile
from datalineage.pycode.text import Origin
from datalineage.pycode.values import Call, External, Unknown, Value, is_known
from datalineage.sources.airflow.fields import Fields, strings_in


def spark_facts(fields: Fields) -> Facts:
    applications = fields.names("application")
    script = next(filter(None, map(fields.repository.find_deployed, applications)), None)
    names = [
        *(_app_names(script, fields.repository) if script else []),
        *fields.names("name"),
        *(PurePosixPath(application).stem for application in applications),
    ]
    names = [str(name) for name in names if is_known(name)]
    if not names:
        fields.report("airflow_task_opaque", "It launches a Spark job whose name only a run knows.")
        return Facts()
    candidates = list(dict.fromkeys(job_id("spark", name) for name in names))
    file = fields.request.relative(script) if script else None
    job = Node(candidates[0], names[0], "spark", "job", file=file, candidates=candidates)
    site = fields.task.origin
    launch = Edge(fields.node_id, job.node_id, "runs", "parsed", fields.request.relative(site.file), site.line)
    return Facts(nodes=[job], edges=[launch])


def _app_names(script: Path, repository: Repository) -> list[str]:
    host = _AppNames()
    try:
        Evaluator(repository, host).run(repository.parse(script), "__main__")
    except UnreadableFile:
        return []  # the operator's own names remain
    return host.names


class _AppNames:
    """The evaluator's host for a PySpark script."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def call(self, callee: Unknown, call: Call) -> Value:
        if isinstance(callee, External) and callee.last_name in ("appName", "setAppName"):
            self.names += strings_in(call.get("name", 0))
        return NotImplemented

    def construct(self, class_name: str, bases: list[External], call: Call) -> Value:
        return NotImplemented

    def gap(self, origin: Origin, cause: str) -> None:
        """What the job does is told by its event log, so code that is not followed hides nothing."""
