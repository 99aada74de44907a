"""The part of Python's built-ins and standard library that code uses to spell names and SQL."""

from __future__ import annotations

import itertools
import math
import posixpath
from collections.abc import Callable
from pathlib import PurePosixPath

from datalineage.pycode.operations import entries_of
from datalineage.pycode.paths import PathValue
from datalineage.pycode.repository import Repository
from datalineage.pycode.strings import dedent, to_text
from datalineage.pycode.values import (
    MAX_ITEMS,
    UNKNOWN,
    Assumed,
    Builtin,
    Call,
    Host,
    Value,
    is_known,
    items_of,
    unique,
)

_Function = Callable[[Call], Value]


def setting(default: Value) -> Value:
    """A look-up in the deployment's environment, which is never this process's."""
    return Assumed(default) if default is not None and is_known(default) else UNKNOWN


def standard_library(
    repository: Repository, host: Host, invoke: Callable[[Value, Call], Value]
) -> dict[str, _Function]:
    def path(call: Call) -> Value:
        return PathValue(PurePosixPath(*map(to_text, call.args)), repository)

    def bounded_range(call: Call) -> Value:
        numbers = range(*call.args)
        if not numbers[MAX_ITEMS:]:
            return list(numbers)
        host.gap(call.origin, f"a range has more than {MAX_ITEMS:,} items")
        return UNKNOWN

    def partial(bound: Call) -> Value:
        function, *args = bound.args

        def finish(call: Call) -> Value:
            complete = bound.complete and call.complete
            return invoke(function, Call(call.origin, args + call.args, bound.kwargs | call.kwargs, complete))

        return Builtin(finish)

    def apply_to_each(call: Call) -> Value:
        return [invoke(call.args[0], Call(call.origin, list(row))) for row in _zip(call.args[1:])]

    return _PURE | {
        "builtins.map": apply_to_each,
        "builtins.open": lambda call: path(Call(call.origin, [call.get("file", 0)])),
        "builtins.range": bounded_range,
        "functools.partial": partial,
        "pathlib.Path": path,
        "pathlib.PurePath": path,
    }


def _items(call: Call) -> list[Value]:
    return items_of(call.get("iterable", 0, []))


def _zip(iterables: list[Value]) -> list[tuple[Value, ...]]:
    columns = [items_of(iterable) for iterable in iterables]
    # An unknown column must not cut the others short.
    length = min((len(column) for column in columns if column != [UNKNOWN]), default=1)
    return list(zip(*(column * length if column == [UNKNOWN] else column for column in columns), strict=False))


def _product(call: Call) -> Value:
    columns = [items_of(iterable) for iterable in call.args]
    if call.kwargs or math.prod(map(len, columns)) > MAX_ITEMS:
        return UNKNOWN
    return list(itertools.product(*columns))


def _chain(iterables: list[Value]) -> list[Value]:
    items = (item for iterable in iterables for item in items_of(iterable))
    chained = list(itertools.islice(items, MAX_ITEMS))
    return chained if len(chained) < MAX_ITEMS else [*chained, UNKNOWN]


def _sorted(call: Call) -> Value:
    items = _items(call)
    if "key" in call.kwargs or not is_known(items):
        return items
    return sorted(items, reverse=call.get("reverse") is True)


def _deep_copy(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: _deep_copy(item) for key, item in value.items()}
    return list(value) if isinstance(value, list) else value


def _on_known(function: Callable[..., Value]) -> _Function:
    return lambda call: function(*call.args) if is_known(call.args) else UNKNOWN


def _on_paths(function: Callable[..., Value]) -> _Function:
    return lambda call: function(*map(to_text, call.args))


_PURE: dict[str, _Function] = {
    "builtins.dict": lambda call: entries_of(call.get("iterable", 0, {})) | call.kwargs,
    "builtins.enumerate": lambda call: list(enumerate(_items(call), call.get("start", 1, 0))),
    "builtins.int": _on_known(int),
    "builtins.len": _on_known(len),
    "builtins.list": _items,
    "builtins.reversed": lambda call: _items(call)[::-1],
    "builtins.set": lambda call: unique(_items(call)),
    "builtins.sorted": _sorted,
    "builtins.str": lambda call: to_text(call.args[0]),
    "builtins.tuple": lambda call: tuple(_items(call)),
    "builtins.zip": lambda call: _zip(call.args),
    "copy.copy": lambda call: call.args[0].copy(),
    "copy.deepcopy": lambda call: _deep_copy(call.args[0]),
    "itertools.chain": lambda call: _chain(call.args),
    "itertools.chain.from_iterable": lambda call: _chain(_items(call)),
    "itertools.product": _product,
    "os.environ.get": lambda call: setting(call.get("default", 1)),
    "os.getenv": lambda call: setting(call.get("default", 1)),
    "os.path.abspath": _on_paths(posixpath.normpath),
    "os.path.basename": _on_paths(posixpath.basename),
    "os.path.dirname": _on_paths(posixpath.dirname),
    "os.path.join": _on_paths(posixpath.join),
    "os.path.normpath": _on_paths(posixpath.normpath),
    "os.path.realpath": _on_paths(posixpath.normpath),
    "os.path.splitext": _on_paths(posixpath.splitext),
    "textwrap.dedent": lambda call: dedent(to_text(call.args[0])),
}
