"""Turns the text of a physical plan into a tree of operators.

Spark's `formatted` mode prints a tree, then a paragraph for each operator, then the same for each subquery:

    Filter (2)
    +- Scan parquet shop.users (1)

    (1) Scan parquet shop.users
    Output [1]: [email#1]

    (2) Filter
    Condition : isnotnull(email#1)
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

_SUBQUERY_HEADING = re.compile(r"^Subquery:\d+ Hosting operator id = .*", re.MULTILINE)
_PARAGRAPH_HEADING = re.compile(r"^\((\d+)\) (.*?)\s*(?:\[codegen id : \d+\])?$", re.MULTILINE)
_TREE_LINE = re.compile(r"^([ :+-]*)[*A-Z].*? \((\d+)\)(?:, Statistics\(.*| \(columnarIn.*)?$", re.MULTILINE)
_FIELD_LABEL = re.compile(r"^([A-Z][A-Za-z ]*?) ?(?:\[\d+\])?: ", re.MULTILINE)
_CUT_PLAN = re.compile(r"\.\.\. \d+ more characters\s*$")
SUBQUERY_ID = re.compile(r"subquery#(\d+)")


@dataclass(eq=False)
class Operator:
    title: str  # `Scan parquet shop.users`
    fields: dict[str, str]
    children: list[Operator] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.title.removeprefix("Execute ").partition(" ")[0]

    @property
    def arguments(self) -> str:
        return self.fields.get("Arguments", "")

    def walk(self) -> Iterator[Operator]:
        """Parents first. Plans can be deeper than Python's stack."""
        pending = [self]
        while pending:
            operator = pending.pop()
            yield operator
            pending += reversed(operator.children)


@dataclass
class Plan:
    root: Operator
    is_formatted: bool  # otherwise its operators show tables, but not columns
    by_id: dict[str, Operator] = field(default_factory=dict)
    subqueries: dict[str, Operator] = field(default_factory=dict)

    def operators(self) -> list[Operator]:
        return list(dict.fromkeys([*self.root.walk(), *self.by_id.values()]))


class _PlanInfo(msgspec.Struct, rename="camel"):
    node_name: str
    simple_string: str
    children: list[_PlanInfo]
    metadata: dict[str, str] = {}


def parse_plan(description: str, plan_info: msgspec.Raw) -> Plan:
    """The formatted plan if the log has all of it, else the outline that Spark's UI draws."""
    by_id = _paragraphs(description)
    main, *subquery_texts = _SUBQUERY_HEADING.split(description)
    root = _link_tree(main, by_id)
    if root is None or _CUT_PLAN.search(description[-100:]):
        root = _outline(msgspec.json.decode(plan_info, type=_PlanInfo))
        # The outline leaves out a command's arguments, and with them its table.
        if not root.arguments and (command := re.search(rf"\+- {re.escape(root.name)} (.*)", description)):
            root.fields["Arguments"] = command[1]
        return Plan(root, is_formatted=False)

    subqueries = {}
    for heading, text in zip(_SUBQUERY_HEADING.findall(description), subquery_texts, strict=True):
        subquery, subquery_id = _link_tree(text, by_id), SUBQUERY_ID.search(heading)
        if subquery and subquery_id:
            subqueries[subquery_id[1]] = subquery
    return Plan(root, True, by_id, subqueries)


def _paragraphs(description: str) -> dict[str, Operator]:
    parts = _PARAGRAPH_HEADING.split(description)
    operators = {}
    for operator_id, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        body = _SUBQUERY_HEADING.split(body)[0].partition("\n=====")[0]
        labelled = _FIELD_LABEL.split(body)
        fields = dict(zip(labelled[1::2], map(str.strip, labelled[2::2]), strict=True))
        operators[operator_id] = Operator(title, fields)
    return operators


def _link_tree(text: str, by_id: dict[str, Operator]) -> Operator | None:
    """Gives the operators of the tree at the start of `text` their children, and returns its root."""
    ancestors: list[tuple[int, Operator]] = []
    for indent, operator_id in _TREE_LINE.findall(text.partition("\n\n")[0]):
        if operator_id not in by_id:
            return None
        operator = by_id[operator_id]
        # A cached plan is printed wherever it is read, with the same ids.
        operator.children = []
        while len(ancestors) > 1 and ancestors[-1][0] >= len(indent):
            ancestors.pop()
        if ancestors:
            ancestors[-1][1].children.append(operator)
        ancestors.append((len(indent), operator))
    return ancestors[0][1] if ancestors else None


def _outline(info: _PlanInfo) -> Operator:
    fields = {"Arguments": info.simple_string.removeprefix(info.node_name).strip(), **info.metadata}
    return Operator(info.node_name.strip(), fields, [_outline(child) for child in info.children])
