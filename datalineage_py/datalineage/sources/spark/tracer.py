"""Follows columns up a physical plan, from its scans to its output."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from datalineage.sources.spark.datasets import read_by, written_by
from datalineage.sources.spark.expressions import (
    Column,
    columns,
    is_cut,
    items,
    last_column,
    projections,
    references,
    split,
)
from datalineage.sources.spark.plan import SUBQUERY_ID, Operator, Plan
from datalineage.sources.spark.provenance import Gap, Origin, Provenance, Value

_PASSES_ROWS_ON = re.compile(
    r"AQEShuffleRead|CustomShuffleReader|\w+QueryStage|BroadcastExchange|Coalesce|Sample"
    r"|ColumnarToRow|RowToColumnar|(Collect|Global|Local)Limit|CollectTail|WindowGroupLimit|WriteFiles"
)
_MAKES_ROWS = frozenset({"LocalTableScan", "Range", "EmptyRelation"})
_NULL_CHECK = re.compile(r"isnotnull\([^()]*\)")
_PUSHED_FILTER = re.compile(
    r"\b(?:Is(?:Not)?Null|Equal(?:To|NullSafe)|(?:Greater|Less)Than(?:OrEqual)?|In|String[A-Z]\w+)\((\w+)[,.)]"
)
_HIVE_PARTITION_FILTER = re.compile(r"Partition Cols: (\[.*?\]).*?\], (\[.*)", re.DOTALL)
# What Spark wraps around columns that the code need not name: for `partitionBy`, inserts, `dropDuplicates`,
# floating-point keys and `char` padding.
_ADDED_BY_SPARK = re.compile(
    r"(?:(?:empty2null|(?:ansi_)?cast|first|knownfloatingpointnormalized|normalizenanandzero)\()+"
    r"|static_?invoke\(.*?CharVarcharCodegenUtils.*?(?:Padding|Check)(?:\(|, )"
)
_KEPT_BY_DEDUPLICATION = re.compile(r"(?:partial_)?first\([^(),]*, false\)")
_REUSED_ID = re.compile(r"Reuses operator id: (\d+)")


class _Traced(NamedTuple):
    output: list[Value]
    datasets: frozenset[str]
    # What each function of an unfinished aggregate has read. Later stages keep their order.
    partials: list[frozenset[Origin]]


def trace(plan: Plan, top: Operator) -> Provenance:
    """What `plan` does with the columns that it reads, up to the operator `top`."""
    tracer = _Tracer(plan)
    tracer.provenance.output = tracer.trace(top).output
    return tracer.provenance


class _Tracer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.provenance = Provenance()
        self._traced: dict[Operator, _Traced] = {}

    def trace(self, top: Operator) -> _Traced:
        if top not in self._traced:
            for operator in reversed(list(top.walk())):
                if operator not in self._traced:
                    children = [self._traced[child] for child in operator.children]
                    self._traced[operator] = _Step(self, operator, children).run()
        return self._traced[top]


class _Step:
    """One operator. Ids are resolved among its inputs alone, since a union gives one id several meanings."""

    def __init__(self, tracer: _Tracer, operator: Operator, children: list[_Traced]) -> None:
        self.tracer = tracer
        self.provenance = tracer.provenance
        self.operator = operator
        self.fields = operator.fields
        self.branches = [child.output for child in children]
        self.input = [value for branch in self.branches for value in branch]
        self.datasets = {dataset for child in children for dataset in child.datasets}
        self.partials = [origins for child in children for origins in child.partials]
        self.names: dict[str, str] = {}
        self.origins: dict[str, frozenset[Origin]] = {}
        # Only the listed input shows the columns that an unknown operator below has made.
        listed = columns(self.fields.get("Input", "[]"))
        self.define([*map(Value, listed), *self.input])
        if listed:
            self.input = [Value(column, self.origins[column.id]) for column in listed]

    def run(self) -> _Traced:
        name = self.operator.name
        handler = _Step.scan if read_by(self.operator) else _HANDLERS.get(name)
        if name == "AdaptiveSparkPlan" and self.branches:
            # One that has run lists its final form, then its initial one.
            output = self.branches[-1]
        elif _PASSES_ROWS_ON.fullmatch(name) or written_by(self.operator):
            output = self.input
        elif name in _MAKES_ROWS or "OneRowRelation" in self.operator.title:
            output = [Value(column) for column in columns(self.fields.get("Output", "[]"))]
        elif handler:
            output = self.attempt(handler)
        else:
            output = self.give_up("spark_operator_unknown")
        return _Traced(output, frozenset(self.datasets), self.partials)

    def attempt(self, handler: Callable[[_Step], list[Value]]) -> list[Value]:
        # The lists that a scan or an exchange cuts repeat what other fields have in full.
        cut = handler not in (_Step.scan, _Step.exchange) and any(map(is_cut, self.fields.values()))
        try:
            output = handler(self)
        except (ValueError, LookupError):
            return self.give_up("spark_plan_cut" if cut else "spark_operator_unknown")
        if cut:
            self.give_up("spark_plan_cut")
        return output

    def give_up(self, code: str) -> list[Value]:
        self.provenance.add_gap(self.datasets, Gap(code, self.operator.name))
        return self.input

    def define(self, values: Iterable[Value]) -> list[Value]:
        defined = list(values)
        for (name, column_id), origins in defined:
            self.names[column_id] = name
            self.origins[column_id] = origins
        return defined

    def sources(self, expression: str) -> set[Origin]:
        found = {origin for column_id in references(expression, self.names) for origin in self.origins[column_id]}
        for subquery_id in SUBQUERY_ID.findall(expression):
            if subquery := self.tracer.plan.subqueries.get(subquery_id):
                traced = self.tracer.trace(subquery)
                self.datasets |= traced.datasets
                found.update(*(value.origins for value in traced.output))
        return found

    def steering(self, expression: str, kind: str) -> set[Origin]:
        return {origin.named()._replace(kind=kind) for origin in self.sources(expression)}

    def steer(self, expression: str, kind: str) -> None:
        self.provenance.steering |= self.steering(expression, kind)

    def keep_where(self, condition: str) -> None:
        self.provenance.implied |= self.steering(" ".join(_NULL_CHECK.findall(condition)), "filter")
        self.steer(_NULL_CHECK.sub("", condition), "filter")

    def compute(self, expression: str, kind: str) -> frozenset[Origin]:
        origins = frozenset(origin.named().through(kind) for origin in self.sources(expression))
        self.provenance.computed |= origins
        return origins

    def derive(self, expression: str | None, column: Column) -> Value:
        """The value of `expression AS column`."""
        if expression is None:
            return Value(column, self.origins[column.id])
        wrapper = _ADDED_BY_SPARK.match(expression)
        inner = expression[wrapper.end() :] if wrapper else expression
        name, column_id = last_column(expression)
        is_bare = self.names.get(column_id, "").lower() == name.lower() != ""
        keeps_name = inner.lower().startswith(f"{column.name.lower()}#") and (is_bare or wrapper is not None)
        is_shown = expression.startswith("toprettystring(")
        if keeps_name or is_shown:
            kind = "transformation" if "cast(" in expression else "identity"
            return Value(column, frozenset(origin.through(kind) for origin in self.sources(expression)))
        if is_bare:
            return Value(column, frozenset(origin.named() for origin in self.origins[column_id]))
        return Value(column, self.compute(expression, "transformation"))

    def select(self, text: str) -> list[Value]:
        return [self.derive(expression, column) for expression, column in projections(text, self.names)]

    def relabel(self, values: list[Value], text: str) -> list[Value]:
        return [Value(column, value.origins) for value, column in zip(values, columns(text), strict=True)]

    def scan(self) -> list[Value]:
        read = read_by(self.operator)
        datasets = read.datasets if read else []
        self.datasets.update(datasets)

        def stored(text: str) -> Iterable[Value]:
            for column in columns(text):
                yield Value(column, frozenset(Origin(dataset, column.name) for dataset in datasets))

        output = self.define(stored(self.fields.get("Output", "[]")))
        # No Filter above repeats what partitions or a database have already applied.
        self.keep_where(self.fields.get("PartitionFilters", ""))
        for partitions, condition in _HIVE_PARTITION_FILTER.findall(self.operator.arguments):
            self.define(stored(partitions))
            self.keep_where(condition)
        if "JDBCRelation" in self.operator.title:
            for name in _PUSHED_FILTER.findall(self.fields.get("PushedFilters", "")):
                self.provenance.steering |= {Origin(dataset, name, "filter", "named") for dataset in datasets}
        return output

    def project(self) -> list[Value]:
        return self.select(self.fields["Output"])

    def filter(self) -> list[Value]:
        self.keep_where(self.fields["Condition"])
        return self.input

    def join(self) -> list[Value]:
        for label in ("Left keys", "Right keys", "Join condition"):
            self.steer(self.fields.get(label, ""), "join")
        left, _ = self.branches
        join_type = self.fields.get("Join type", self.operator.title)
        if exists := re.search(r"ExistenceJoin\((.*?)\)", join_type):
            return [*left, Value(last_column(exists[1]))]
        return left if re.search("LeftSemi|LeftAnti", join_type) else self.input

    def aggregate(self) -> list[Value]:
        keys = self.define(self.select(self.fields["Keys"]))
        functions = items(self.fields["Functions"])
        read = self.partials + [self.aggregated(function) for function in functions[len(self.partials) :]]
        if any(function.startswith(("partial_", "merge_")) for function in functions):
            self.partials = read
            results = columns(self.fields["Results"])
            return [Value(column, self.origins.get(column.id, frozenset())) for column in results]

        # `distinct` and `dropDuplicates` group by columns that the code need not name.
        deduplicates = all(function.startswith("first(") for function in functions)
        for key in keys:
            grouped = key.origins if deduplicates else map(Origin.named, key.origins)
            self.provenance.steering.update(origin._replace(kind="group") for origin in grouped)

        aggregates = zip(items(self.fields["Aggregate Attributes"]), read, strict=True)
        self.partials = []
        self.names.clear()
        self.define(keys + [Value(last_column(result), origins) for result, origins in aggregates])
        return self.select(self.fields["Results"])

    def aggregated(self, function: str) -> frozenset[Origin]:
        if _KEPT_BY_DEDUPLICATION.fullmatch(function):
            return frozenset(origin.through("aggregation") for origin in self.sources(function))
        return self.compute(function, "aggregation")

    def window(self) -> list[Value]:
        added = []
        for expression, column in projections(split(self.operator.arguments)[0], self.names):
            function, _, frame = (expression or "").partition(" windowspecdefinition(")
            added.append(Value(column, self.compute(function, "aggregation") | self.compute(frame, "window")))
        return self.input + added

    def sort(self) -> list[Value]:
        order, is_global, _ = self.operator.arguments.rsplit(", ", 2)
        if is_global == "true":
            self.steer(order, "sort")
        else:
            self.provenance.implied |= {origin._replace(kind="sort") for origin in self.sources(order)}
        return self.input

    def take_ordered(self) -> list[Value]:
        _, order, projection, *_ = split(self.operator.arguments)
        self.steer(order, "sort")
        return self.select(projection)

    def exchange(self) -> list[Value]:
        if "REPARTITION_BY_" in self.operator.arguments:
            self.compute(self.operator.arguments, "transformation")
        return self.input

    def union(self) -> list[Value]:
        return [
            Value(
                first.column,
                first.origins.union(*(map(Origin.positional, other.origins) for other in others)),
            )
            for first, *others in zip(*self.branches, strict=True)
        ]

    def expand(self) -> list[Value]:
        """One row for each grouping set, distinct aggregate or unpivoted column."""
        rows, output = split(self.operator.arguments)
        by_column = zip(*map(items, items(rows)), strict=True)
        return [
            Value(column, frozenset().union(*(self.derive(cell, column).origins for cell in cells)))
            for column, cells in zip(columns(output), by_column, strict=True)
        ]

    def generate(self) -> list[Value]:
        generator, *kept, _, generated = split(self.operator.arguments)
        # The generator decides how many rows there are, as a lateral join does.
        self.steer(generator, "join")
        origins = self.compute(generator, "transformation")
        return self.select("".join(kept)) + [Value(column, origins) for column in columns(generated)]

    def python_functions(self) -> list[Value]:
        calls, results, *_ = split(self.operator.arguments)
        return self.input + [
            Value(column, self.compute(call, "transformation"))
            for call, column in zip(items(calls), columns(results), strict=True)
        ]

    def cached_plan(self) -> list[Value]:
        return self.relabel(self.input, self.operator.arguments.partition("], ")[0] + "]")

    def cache_scan(self) -> list[Value]:
        return self.select(self.fields.get("Output", "[]"))

    def reused_exchange(self) -> list[Value]:
        (operator_id,) = _REUSED_ID.findall(self.operator.title)
        original = self.tracer.trace(self.tracer.plan.by_id[operator_id])
        self.datasets |= original.datasets
        self.partials = original.partials
        return self.relabel(original.output, self.fields["Output"])


_HANDLERS: dict[str, Callable[[_Step], list[Value]]] = {
    "Project": _Step.project,
    "Filter": _Step.filter,
    "BroadcastHashJoin": _Step.join,
    "BroadcastNestedLoopJoin": _Step.join,
    "CartesianProduct": _Step.join,
    "ShuffledHashJoin": _Step.join,
    "SortMergeJoin": _Step.join,
    "HashAggregate": _Step.aggregate,
    "ObjectHashAggregate": _Step.aggregate,
    "SortAggregate": _Step.aggregate,
    "Window": _Step.window,
    "Sort": _Step.sort,
    "TakeOrderedAndProject": _Step.take_ordered,
    "Exchange": _Step.exchange,
    "Union": _Step.union,
    "Expand": _Step.expand,
    "Generate": _Step.generate,
    "ArrowEvalPython": _Step.python_functions,
    "BatchEvalPython": _Step.python_functions,
    "InMemoryRelation": _Step.cached_plan,
    "InMemoryTableScan": _Step.cache_scan,
    "ReusedExchange": _Step.reused_exchange,
}
