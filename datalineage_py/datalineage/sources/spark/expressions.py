"""Reads the expressions in a plan, where `email#1` is a column and literals have no quotes.

Text that does not have the expected shape raises ValueError.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_COLUMN_ID = re.compile(r"#(\d+)")
_ITEM_END = re.compile(r"#(\d+)L?(?:, |\Z)")
# A name holds no column, unless Spark has named an expression after its own text.
_ALIASED = re.compile(r"(.*?) AS (\1|(?:(?!#\d).)*)", re.DOTALL)
_PUNCTUATION = re.compile(r"[(\[]|[)\]]|, ")
_CUT_LIST = re.compile(r"\.\.\. \d+ more fields?")


class Column(NamedTuple):
    name: str
    id: str


def is_cut(text: str) -> bool:
    return _CUT_LIST.search(text) is not None


def columns(text: str) -> list[Column]:
    """`[id#0L, concat(first#1, last#2)#3]`"""
    found, start = [], 1
    for end in _ITEM_END.finditer(text, 1, len(text) - 1):
        name = text[start : end.start()]
        if name.count("(") <= name.count(")"):
            found.append(Column(name, end[1]))
            start = end.end()
    return found


def last_column(text: str) -> Column:
    """`sum(amount#7)#18`, whose name holds another column."""
    name, _, column_id = text.rpartition("#")
    return Column(name, column_id.removesuffix("L"))


def references(text: str, names: Mapping[str, str]) -> list[str]:
    """The ids in `text` of the columns in `names`. The name must match too: `#1` may be part of a literal."""
    return [
        match[1]
        for match in _COLUMN_ID.finditer(text)
        if (name := names.get(match[1])) is not None
        and text[match.start() - len(name) : match.start()].lower() == name.lower()
    ]


def projections(text: str, names: Mapping[str, str]) -> Iterator[tuple[str | None, Column]]:
    """`[id#0L, upper(email#1) AS loud#2]` as each expression, None for a bare column, and its output.

    Brackets are not counted, since a literal such as a regular expression can leave them unbalanced.
    """
    start = 1
    for end in _ITEM_END.finditer(text, 1, len(text) - 1):
        item, column_id = text[start : end.start()], end[1]
        if names.get(column_id, "").lower() == item.lower():
            yield None, Column(item, column_id)
        elif aliased := _ALIASED.fullmatch(item):
            yield aliased[1], Column(aliased[2], column_id)
        else:
            continue
        start = end.end()
    if start < len(text) - 1:
        raise ValueError("a projection has no name")


def split(text: str) -> list[str]:
    """`f(a, b), [c, d]` at the commas outside brackets."""
    parts, start, depth = [], 0, 0
    for match in _PUNCTUATION.finditer(text):
        if match[0] != ", ":
            depth += 1 if match[0] in "([" else -1
        elif depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
    if depth:
        raise ValueError("unbalanced brackets")
    return [*parts, text[start:]] if text else []


def items(text: str) -> list[str]:
    """`[f(a, b), c]`"""
    return split(text[1:-1])
