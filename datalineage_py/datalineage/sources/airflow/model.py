"""Stand-ins for Airflow's DAGs, task groups and tasks, which the evaluated code links together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from datalineage.pycode.operations import entries_of
from datalineage.pycode.strings import to_text
from datalineage.pycode.text import Origin
from datalineage.pycode.values import (
    UNKNOWN,
    Builtin,
    Call,
    Object,
    Value,
    is_known,
    items_of,
    merge,
    walk,
)


class Linkable(Object):
    """What may stand on either side of `>>`."""

    def roots(self) -> list[Task]:
        return []

    def leaves(self) -> list[Task]:
        return []

    def follow(self, upstream: list[Task]) -> None:
        for task in self.roots():
            for earlier in upstream:
                if earlier is not task:
                    task.upstream[earlier] = None
                    # Airflow gives a task with no DAG that of the task it is linked to.
                    task.dag, earlier.dag = task.dag or earlier.dag, earlier.dag or task.dag

    def operate(self, symbol: str, left: Value, right: Value) -> Value:
        if symbol not in (">>", "<<"):
            return UNKNOWN
        link(*((left, right) if symbol == ">>" else (right, left)))
        return right

    def attribute(self, name: str) -> Value:
        if name == "set_downstream":
            return Builtin(lambda call: link(self, call.get("task_or_task_list", 0)))
        if name == "set_upstream":
            return Builtin(lambda call: link(call.get("task_or_task_list", 0), self))
        return UNKNOWN


def link(upstream: Value, downstream: Value) -> None:
    earlier = [part for part in walk(upstream) if isinstance(part, Linkable)]
    leaves = [task for part in earlier for task in part.leaves()]
    for later in walk(downstream):
        if isinstance(later, Linkable):
            later.follow(leaves)
            for label in earlier:
                if isinstance(label, Label):
                    label.after += later.roots()


@dataclass(eq=False)
class Label(Linkable):
    """Names an edge: whatever comes before it is linked to whatever comes after."""

    before: list[Task] = field(default_factory=list)
    after: list[Task] = field(default_factory=list)

    def roots(self) -> list[Task]:
        return self.after

    def leaves(self) -> list[Task]:
        return self.before

    def follow(self, upstream: list[Task]) -> None:
        self.before += upstream
        super().follow(upstream)


@dataclass(eq=False)
class Dag(Object):
    dag_id: str
    definition: Call
    file: Path  # the one that Airflow imports, even if a helper elsewhere makes the DAG
    open_blocks: list[Dag | Group]
    decorated_ids: set[str] = field(default_factory=set)

    @property
    def default_args(self) -> dict[Value, Value]:
        return entries_of(self.definition.get("default_args") or {})

    def enter(self) -> Value:
        self.open_blocks.append(self)
        return self

    def exit(self) -> None:
        self.open_blocks.pop()

    def attribute(self, name: str) -> Value:
        if name in ("add_task", "add_tasks"):
            return Builtin(self._adopt)
        if name in ("test", "cli"):
            return Builtin(lambda call: None)
        return self.dag_id if name == "dag_id" else self.definition.kwargs.get(name, UNKNOWN)

    def assign(self, name: str, value: Value) -> None:
        self.definition.kwargs[name] = value

    def _adopt(self, call: Call) -> None:
        for task in walk([call.args, call.kwargs]):
            if isinstance(task, Task):
                task.dag = self


@dataclass(eq=False)
class Group(Linkable):
    group_id: str
    definition: Call
    dag: Dag | None
    parent: Group | None
    open_blocks: list[Dag | Group]
    tasks: list[Task] = field(default_factory=list)  # those of its subgroups too

    def ancestry(self) -> Iterator[Group]:
        yield self
        if self.parent:
            yield from self.parent.ancestry()

    def child_id(self, name: str) -> str:
        return name if self.definition.get("prefix_group_id") is False else f"{self.group_id}.{name}"

    def roots(self) -> list[Task]:
        members = set(self.tasks)
        return [task for task in self.tasks if members.isdisjoint(task.upstream)]

    def leaves(self) -> list[Task]:
        followed = {earlier for task in self.tasks for earlier in task.upstream}
        return [task for task in self.tasks if task not in followed]

    def enter(self) -> Value:
        self.open_blocks.append(self)
        return self

    def exit(self) -> None:
        self.open_blocks.pop()

    def attribute(self, name: str) -> Value:
        return self.group_id if name == "group_id" else super().attribute(name)


@dataclass(eq=False)
class Task(Linkable):
    """A task, and also its output: passing either to another task orders the two."""

    task_id: str
    kind: str
    # The class from outside the repository that it is or extends.
    operator: str
    is_custom: bool
    origin: Origin
    arguments: dict[str, Value]
    dag: Dag | None
    group: Group | None
    upstream: dict[Task, None] = field(default_factory=dict)

    def inherited(self) -> list[dict[Value, Value]]:
        """The `default_args` that apply, nearest first."""
        groups = self.group.ancestry() if self.group else ()
        levels = [self.arguments.get("default_args"), *(g.definition.get("default_args") for g in groups)]
        return [*(entries_of(level) for level in levels if level), self.dag.default_args if self.dag else {}]

    def argument(self, name: str) -> Value:
        return next((level[name] for level in (self.arguments, *self.inherited()) if name in level), None)

    def params(self) -> dict[Value, Value]:
        levels = [self.dag.definition.get("params")] if self.dag else []
        levels += [level.get("params") for level in (*reversed(self.inherited()), self.arguments)]
        return {key: value for level in levels if level for key, value in entries_of(level).items()}

    def roots(self) -> list[Task]:
        return [self]

    def leaves(self) -> list[Task]:
        return [self]

    def item(self, key: Value) -> Value:
        return self

    def attribute(self, name: str) -> Value:
        if name in ("output", "operator"):
            return self
        if name in ("task_id", "dag"):
            return getattr(self, name)
        if name in ("as_setup", "as_teardown", "map", "zip", "concat"):
            return Builtin(lambda call: self)
        if name in ("expand", "expand_kwargs"):
            return Builtin(self._expand)
        return self.arguments.get(name) or super().attribute(name)

    def assign(self, name: str, value: Value) -> None:
        if name == "dag" and isinstance(value, Dag):
            self.dag = value
        else:
            self.arguments[name] = value

    def _expand(self, call: Call) -> Task:
        link([call.args, call.kwargs], self)
        rows = [{name: item} for name, items in call.kwargs.items() for item in items_of(items)]
        rows += [entries_of(row) for mapped in call.args for row in items_of(mapped)]
        for name in {name: None for row in rows for name in row if is_known(name)}:
            self.arguments[to_text(name)] = merge(row[name] for row in rows if name in row)
        return self
