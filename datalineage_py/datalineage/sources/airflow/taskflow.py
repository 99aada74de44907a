"""The decorators `@dag`, `@task` and `@task_group`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from datalineage.pycode.definitions import Function
from datalineage.pycode.values import UNKNOWN, Builtin, Call, Choice, Object, Value

# From the function, the decorator's options and a call of the function, to the call's result.
Build = Callable[[Function, Call, Call], Value]


def decorator(build: Build, options: Call) -> Value:
    """`@decorator` and `@decorator(...)` alike."""
    if options.args and isinstance(options.args[0], Function):
        return Decorated(options.args[0], replace(options, args=[]), build)

    def apply(call: Call) -> Value:
        function = call.get("function", 0)
        return Decorated(function, options, build) if isinstance(function, Function) else UNKNOWN

    return Builtin(apply)


@dataclass(eq=False)
class Decorated(Object):
    function: Function
    options: Call
    build: Build
    bound: dict[str, Value] = field(default_factory=dict)

    def call(self, call: Call) -> Value:
        return self.build(self.function, self.options, replace(call, kwargs=self.bound | call.kwargs))

    def attribute(self, name: str) -> Value:
        if name == "override":
            return Builtin(self._override)
        if name == "partial":
            return Builtin(lambda call: replace(self, bound=self.bound | call.kwargs))
        if name in ("expand", "expand_kwargs"):
            # Each mapped copy gets one item, so the function must not see the whole list.
            return Builtin(lambda call: self.call(replace(call, kwargs=_one_item_of_each(call.kwargs))))
        return UNKNOWN

    def _override(self, call: Call) -> Decorated:
        return replace(self, options=replace(self.options, kwargs=self.options.kwargs | call.kwargs))


def _one_item_of_each(mapped: dict[str, Value]) -> dict[str, Value]:
    return {name: Choice(items) if isinstance(items, list) else items for name, items in mapped.items()}
