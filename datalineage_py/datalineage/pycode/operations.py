"""Operators, subscripts and the methods of containers."""

from __future__ import annotations

import operator
from collections.abc import Callable

from datalineage.pycode.strings import field_text, percent_format
from datalineage.pycode.text import concat
from datalineage.pycode.values import (
    MAX_ITEMS,
    UNKNOWN,
    Call,
    Choice,
    Object,
    Unknown,
    Value,
    assumed,
    is_known,
    items_of,
    merge,
    unique,
    walk,
)

_Binary = Callable[[Value, Value], Value]
_ARITHMETIC: dict[str, _Binary] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_COMPARISONS: dict[str, _Binary] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Is": operator.eq,
    "IsNot": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
}
_LARGEST_NUMBER = 2**64


def binary(symbol: str, left: Value, right: Value) -> Value:
    if symbol == "%" and isinstance(left, str):
        return percent_format(left, right)
    for operand in (left, right):
        if isinstance(operand, Object):
            return operand.operate(symbol, left, right)
    if symbol in (">>", "<<"):
        # Libraries overload these to link their objects, lists of them included.
        holder = next((part for part in walk([left, right]) if isinstance(part, Object)), None)
        return holder.operate(symbol, left, right) if holder else UNKNOWN
    if symbol == "+":
        if isinstance(left, Choice) and isinstance(right, str):
            return merge(binary(symbol, option, right) for option in left.options)
        if isinstance(left, str) or isinstance(right, str):
            return concat(side if isinstance(side, str) else field_text(side) for side in (left, right))
        if isinstance(left, (list, tuple)) or isinstance(right, (list, tuple)):
            items = _bounded(items_of(left) + items_of(right))
            return tuple(items) if isinstance(left, tuple) else items
    if symbol == "|" and isinstance(left, dict):
        return left | entries_of(right)
    if symbol == "|" and isinstance(left, list):
        return unique(_bounded(left + items_of(right)))
    if symbol == "-" and isinstance(left, list) and is_known([left, right]):
        removed = set(right)
        return [item for item in left if item not in removed]
    if symbol in _ARITHMETIC and isinstance(left, (int, float)) and isinstance(right, (int, float)):
        result = _ARITHMETIC[symbol](left, right)
        return result if abs(result) < _LARGEST_NUMBER else UNKNOWN
    return UNKNOWN


def compare(operator_name: str, left: Value, right: Value) -> Value:
    if operator_name in ("Is", "IsNot") and right is None and not isinstance(left, Unknown):
        return (left is None) == (operator_name == "Is")
    if operator_name in ("In", "NotIn") and isinstance(right, dict):
        right = list(right)
    return _COMPARISONS[operator_name](left, right) if is_known([left, right]) else UNKNOWN


def subscript(container: Value, key: Value) -> Value:
    if isinstance(container, Choice):
        return merge(subscript(option, key) for option in container.options)
    if isinstance(container, Object):
        return container.item(key)
    container, key = assumed(container), assumed(key)
    if isinstance(container, dict):
        return _look_up(container, key, UNKNOWN)
    if isinstance(container, (list, tuple)):
        return merge(container) if isinstance(key, Unknown) else container[key]
    return container[key] if isinstance(container, str) and is_known(container) else UNKNOWN


def entries_of(value: Value) -> dict[Value, Value]:
    """What `dict(value)` gives. An unknown key stands for entries that cannot be seen."""
    value = assumed(value)
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, Choice) and all(isinstance(option, dict) for option in value.options):
        keys = [key for option in value.options for key in option]
        return {key: merge(option.get(key, UNKNOWN) for option in value.options) for key in keys}
    try:
        return {as_key(key): item for key, item in items_of(value)}
    except (TypeError, ValueError):
        return {UNKNOWN: UNKNOWN}


def as_key(value: Value) -> Value:
    return value if isinstance(value, str) or is_known(value) else UNKNOWN


def store(container: dict[Value, Value], key: Value, value: Value, certain: bool) -> None:
    """Code that may not run leaves the old value possible."""
    key = as_key(key)
    container[key] = value if certain or key not in container else merge([container[key], value])


def _look_up(entries: dict[Value, Value], key: Value, default: Value) -> Value:
    if not is_known(key):
        return merge([*entries.values(), default])
    if key in entries:
        return entries[key]
    return default if is_known(list(entries)) else UNKNOWN


def call_dict_method(entries: dict[Value, Value], name: str, call: Call, certain: bool) -> Value:
    if name in ("get", "pop", "setdefault"):
        key = as_key(assumed(call.args[0]))
        value = _look_up(entries, key, call.get("default", 1))
        if name == "pop" and certain:
            entries.pop(key, None)
        if name == "setdefault":
            entries.setdefault(key, value)
        return value
    if name in ("items", "keys", "values"):
        return list(getattr(entries, name)())
    if name == "copy":
        return dict(entries)
    if name == "update":
        for key, value in (entries_of(call.get("other", 0, {})) | call.kwargs).items():
            store(entries, key, value, certain)
        return None
    return UNKNOWN


def call_list_method(items: list[Value], name: str, call: Call, certain: bool) -> Value:
    """Sets are held as lists, so their methods are here too."""
    if name in ("append", "add"):
        items.append(call.args[0])
    elif name in ("extend", "update"):
        items[:] = _bounded(items + items_of(call.args[0]))
    elif name == "copy":
        return list(items)
    elif name in ("insert", "pop", "remove", "reverse", "sort", "index") and certain and is_known(items):
        return getattr(items, name)(*call.args, **call.kwargs)
    return UNKNOWN


def _bounded(items: list[Value]) -> list[Value]:
    return items if len(items) <= MAX_ITEMS else [*items[:MAX_ITEMS], UNKNOWN]
