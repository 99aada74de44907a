"""Evaluates each DAG file, and turns what it made into facts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import msgpack

from datalineage.graph.facts import Edge, Fact, Facts, Node
from datalineage.pycode.evaluator import Evaluator
from datalineage.pycode.repository import ParsedFile, Repository, UnreadableFile
from datalineage.pycode.text import Origin
from datalineage.sources.airflow.collector import OPERATOR_NAME, Collector
from datalineage.sources.airflow.data_tasks import data_facts
from datalineage.sources.airflow.fields import Fields
from datalineage.sources.airflow.files import dag_files
from datalineage.sources.airflow.findings import blind_spot
from datalineage.sources.airflow.nodes import dag_node, task_node, task_node_id
from datalineage.sources.airflow.operators import DATA_FREE_OPERATORS, DATA_OPERATORS, opaque_work
from datalineage.sources.airflow.spark_tasks import spark_facts
from datalineage.sources.request import Request

_SomeFact = TypeVar("_SomeFact", bound=Fact)
# Airflow's own test for a DAG file is stricter, but can be switched off.
_MENTIONS_AIRFLOW = re.compile("dag|airflow", re.IGNORECASE)
_NOT_FOLLOWED = "airflow_code_not_followed"


def read(request: Request) -> Facts:
    reader = _Reader(request)
    files = dag_files(request.path, reader.repository)
    request.progress(f"Reading {len(files):,} Airflow files")
    for path in files:
        reader.read_file(path)
    return reader.finish()


class _Reader:
    def __init__(self, request: Request) -> None:
        # Outside git, what the DAG folder refers to is looked for beside it.
        root = request.repository or request.root.parent
        self.repository = Repository(root, library_folders=("dags", "plugins", "include"))
        self._request = request
        self._facts = Facts()
        self._sites: dict[Origin, str] = {}
        self._reached: set[Origin] = set()

    def read_file(self, path: Path) -> None:
        try:
            if not self.repository.is_file(path):
                raise UnreadableFile("it is a link that is not followed")
            if path.suffix == ".zip":
                raise UnreadableFile("archives are not opened")
            file = self.repository.parse(path)
        except UnreadableFile as error:
            cause = f"The DAGs in this file are missing: {error}."
            self._report("airflow_file_unreadable", cause, Origin(path, error.line or 1))
            return
        if any(map(_MENTIONS_AIRFLOW.search, file.lines)):
            collector = Collector(path)
            Evaluator(self.repository, collector).run(file, path.stem)
            self._add(collector)
            self._reached.update(task.origin for task in collector.tasks)
            self._reached.update(dag.definition.origin for dag in collector.dags)
            # One finding is enough for a file that is known to be incomplete.
            if not any(origin.file == path for origin in collector.gaps):
                self._sites |= dict(_task_sites(file))
        self.repository.release(path)

    def finish(self) -> Facts:
        self._report_unreached_sites()
        facts = self._facts
        nodes: dict[str, Node] = {}
        for node in facts.nodes:
            nodes.setdefault(node.node_id, node)
        return Facts(
            list(nodes.values()),
            _distinct(facts.edges),
            _distinct(facts.flows),
            _distinct(facts.columns),
            _distinct(facts.findings),
        )

    def _add(self, collector: Collector) -> None:
        for origin, cause in collector.gaps.items():
            self._report(_NOT_FOLLOWED, f"Tasks may be missing: {cause}.", origin)
        parents = {dag: dag_node(dag, self._request) for dag in collector.dags}
        self._facts.nodes += parents.values()
        for task in collector.tasks:
            if task.dag is None:
                if task.operator not in DATA_FREE_OPERATORS:
                    self._report(_NOT_FOLLOWED, f"The DAG of a {task.kind} is not known.", task.origin)
                continue
            node = task_node(task, task.dag, parents[task.dag], self._request)
            self._facts.nodes.append(node)
            self._facts.edges += [
                Edge(task_node_id(earlier, task.dag), node.node_id, "triggers", "parsed", node.file, node.line)
                for earlier in task.upstream
                if earlier.dag is task.dag and task_node_id(earlier, task.dag) != node.node_id
            ]
            fields = Fields(task, task.dag, node.node_id, self._request, self.repository)
            self._facts.extend(_work_of(fields))
            self._facts.findings += fields.findings

    def _report_unreached_sites(self) -> None:
        """The net under the evaluator: a task that it never came to must not be missed in silence."""
        unreached: dict[Path, list[Origin]] = {}
        for origin in sorted(self._sites.keys() - self._reached):
            unreached.setdefault(origin.file, []).append(origin)
        for first, *others in unreached.values():
            more = f", nor to {len(others)} more in this file" if others else ""
            cause = f"No code that was followed leads to this {self._sites[first]}{more}."
            self._report(_NOT_FOLLOWED, cause, first)

    def _report(self, code: str, cause: str, origin: Origin) -> None:
        self._facts.findings.append(blind_spot(self._request, None, code, cause, origin))


def _work_of(fields: Fields) -> Facts:
    task = fields.task
    facts = Facts()
    if task.operator in DATA_OPERATORS:
        facts = data_facts(fields, DATA_OPERATORS[task.operator])
    elif task.operator == "SparkSubmitOperator":
        facts = spark_facts(fields)
    elif task.operator not in DATA_FREE_OPERATORS and not task.is_custom:
        fields.report("airflow_task_opaque", f"{task.kind} {opaque_work(task.operator)}.")
    if task.is_custom:
        fields.findings.clear()  # it may well supply the arguments that seem to be missing
        fields.report("airflow_task_opaque", f"{task.kind} is the repository's own operator.")
    return facts


def _task_sites(file: ParsedFile) -> Iterator[tuple[Origin, str]]:
    for node in ast.walk(file.tree):
        if isinstance(node, ast.Call):
            name = str(getattr(node.func, "attr", getattr(node.func, "id", "")))
            if name == "DAG" or (OPERATOR_NAME.fullmatch(name) and name not in DATA_FREE_OPERATORS):
                yield Origin(file.path, node.lineno), name
        elif isinstance(node, ast.FunctionDef):
            for decorator in node.decorator_list:
                if re.match(r"(\w+\.)*dag\b(?!\.)", ast.unparse(decorator)):
                    yield Origin(file.path, decorator.lineno), "@dag"


def _distinct(facts: list[_SomeFact]) -> list[_SomeFact]:
    """Both arms of an `if`, and two files that import one DAG, report the same facts."""
    return list({msgpack.encode(fact): fact for fact in facts}.values())
