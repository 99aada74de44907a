"""Formatting and string methods, which keep origins and leave holes for what is unknown."""

from __future__ import annotations

import re
from collections.abc import Callable
from string import Formatter

from datalineage.pycode.text import HOLE, Text, concat, marks_of, substring
from datalineage.pycode.values import UNKNOWN, Call, Object, Value, assumed, is_known, items_of, walk

_PERCENT_FIELD = re.compile(r"%(?:\((?P<key>[^)]*)\))?(?P<spec>[-#0 +]*\d{0,3}(?:\.\d{1,2})?[a-zA-Z%])")
_FORMAT_FIELD = re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}")
_CASE_METHODS = frozenset({"lower", "upper", "title", "capitalize", "casefold"})
# These cannot make a string much longer, and mean nothing on a string with holes.
_EXACT_METHODS = frozenset(
    {"split", "rsplit", "splitlines", "partition", "rpartition", "startswith", "endswith"}
    | {"removeprefix", "removesuffix", "find", "count", "isdigit"}
)


def to_text(value: Value) -> str:
    """What `str()` gives."""
    value = assumed(value)
    if isinstance(value, str):
        return value
    if isinstance(value, Object):
        return value.as_text()
    if is_known(value) and not any(isinstance(part, Object) for part in walk(value)):
        return str(value)
    return HOLE


def field_text(value: Value, conversion: str | None = None, spec: str = "") -> str:
    """What a replacement field gives."""
    value = assumed(value)
    text = to_text(value)
    if conversion in ("r", "a") and isinstance(value, str):
        text = repr(str(value))
    if spec:
        if HOLE in text + spec or re.search(r"\d{4}", spec):
            return HOLE
        return format(value if isinstance(value, (int, float)) else str(text), spec)
    # A lone word, such as a schema's name, counts as written where it is used.
    return text if re.search(r"\s", text) else str(text)


def substitute(text: str, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> Text:
    parts: list[str] = []
    position = 0
    for match in pattern.finditer(text):
        parts += [substring(text, position, match.start()), replacement(match)]
        position = match.end()
    return concat([*parts, substring(text, position, len(text))])


def percent_format(template: str, operand: Value) -> Text:
    positional = iter(operand if isinstance(operand, tuple) else [operand])

    def fill(match: re.Match[str]) -> str:
        key, spec = match["key"], match["spec"]
        if spec == "%":
            return "%"
        if key is None:
            value = assumed(next(positional, UNKNOWN))
        else:
            value = assumed(operand.get(key, UNKNOWN)) if isinstance(operand, dict) else UNKNOWN
        if spec != "s" and isinstance(value, (str, int, float)) and is_known(value):
            return str(f"%{spec}" % value)
        return field_text(value)

    return substitute(template, _PERCENT_FIELD, fill)


def _format(template: str, call: Call) -> Text:
    automatic = iter(call.args)

    def fill(match: re.Match[str]) -> str:
        literal, name, spec, conversion = next(iter(Formatter().parse(match[0])))
        if name is None:
            return literal
        first, *path = re.split(r"[.\[]", name)
        if first.isdigit():
            value = call.get(first, int(first), UNKNOWN)
        else:
            value = call.get(first, default=UNKNOWN) if first else next(automatic, UNKNOWN)
        for step in path:
            if isinstance(value, dict):
                value = value.get(step.removesuffix("]"), UNKNOWN)
            else:
                value = value.attribute(step) if isinstance(value, Object) else UNKNOWN
        return HOLE if "{" in (spec or "") else field_text(value, conversion, spec or "")

    return substitute(template, _FORMAT_FIELD, fill)


def dedent(text: str) -> Text:
    margin = min(map(len, re.findall(r"(?m)^[ \t]*(?=\S)", text)), default=0)
    return substitute(text, re.compile(rf"(?m)^[ \t]{{{margin}}}"), lambda _: "")


def call_string_method(text: str, name: str, call: Call) -> Value:
    if name == "format":
        return _format(text, call)
    if name == "join":
        parts = [part for item in items_of(call.args[0]) for part in (str(text), to_text(item))]
        return concat(parts[1:])
    if name == "replace" and len(call.args) == 2 and is_known(call.args[0]):
        return substitute(text, re.compile(re.escape(call.args[0])), lambda _: field_text(call.args[1]))
    if name in _CASE_METHODS:
        return Text(getattr(text, name)(), marks_of(text))
    if name in ("strip", "lstrip", "rstrip"):
        return _relocate(getattr(text, name)(*call.args), text)
    if name in _EXACT_METHODS and is_known([text, call.args, call.kwargs]):
        return _relocate(getattr(text, name)(*call.args, **call.kwargs), text)
    return UNKNOWN


def _relocate(result: Value, whole: str) -> Value:
    """Gives a piece of `whole`, or its pieces in order, their origins back."""
    if isinstance(result, str):
        return _relocate([result], whole)[0]
    if not isinstance(result, (list, tuple)):
        return result
    pieces = []
    end = 0
    for piece in result:
        start = whole.find(piece, end)
        end = start + len(piece)
        pieces.append(substring(whole, start, end))
    return type(result)(pieces)
