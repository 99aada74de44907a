"""Picks the successful SQL executions out of a log. The environment event is never decoded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from datalineage.sources.spark.log_files import DamagedFile, read_lines
from datalineage.sources.spark.plan import Plan, parse_plan

_WANTED_EVENT = re.compile(
    rb'\{\s*"Event":\s*"[\w.]*SparkListener(ApplicationStart|ApplicationEnd|SQLExecutionStart|SQLExecutionEnd)"'
)


class _ApplicationStart(msgspec.Struct):
    name: str = msgspec.field(name="App Name")


class _ExecutionStart(msgspec.Struct, rename="camel"):
    execution_id: int
    physical_plan_description: str
    spark_plan_info: msgspec.Raw
    root_execution_id: int | None = None  # since Spark 3.4


class _ExecutionEnd(msgspec.Struct, rename="camel"):
    execution_id: int
    error_message: str | None = None  # since Spark 3.4


@dataclass
class Execution:
    plan: Plan
    root_id: int | None
    # The command that started this one: `saveAsTable` has the table's name, and its child the plan.
    parent: Execution | None
    has_children: bool = False


class EventLog:
    """One run of an application. `name` is known from its first execution, `damage` after its last."""

    def __init__(self, files: list[Path]) -> None:
        self._files = files
        self._running: dict[int, Execution] = {}
        self.name: str | None = None
        self.damage: str | None = "it stops before the application's end"

    def executions(self) -> Iterator[Execution]:
        try:
            for file in self._files:
                yield from self._read(file)
        except (DamagedFile, msgspec.DecodeError, UnicodeDecodeError):
            self.damage = f"{file.name} is cut short or damaged"
        except RecursionError:
            self.damage = f"{file.name} holds a plan too deep to decode"
        if any(file.suffix == ".compact" for file in self._files):
            self.damage = "the history server has compacted it, which drops finished queries"

    def _read(self, file: Path) -> Iterator[Execution]:
        for match in filter(None, map(_WANTED_EVENT.match, read_lines(file))):
            event, line = match[1], match.string
            if event == b"SQLExecutionStart":
                self._start(msgspec.json.decode(line, type=_ExecutionStart))
            elif event == b"SQLExecutionEnd":
                end = msgspec.json.decode(line, type=_ExecutionEnd)
                execution = self._running.pop(end.execution_id, None)
                if execution and not end.error_message:
                    yield execution
            elif event == b"ApplicationStart":
                self.name = msgspec.json.decode(line, type=_ApplicationStart).name
            else:
                self.damage = None

    def _start(self, start: _ExecutionStart) -> None:
        root_id = start.root_execution_id
        enclosing = (other for other in reversed(self._running.values()) if other.root_id == root_id)
        parent = None if root_id is None else next(enclosing, None)
        if parent:
            parent.has_children = True
        plan = parse_plan(start.physical_plan_description, start.spark_plan_info)
        self._running[start.execution_id] = Execution(plan, root_id, parent)
