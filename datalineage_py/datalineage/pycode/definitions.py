"""The scopes, functions, classes and modules that the code being read defines."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from datalineage.pycode.repository import ParsedFile
from datalineage.pycode.text import Origin
from datalineage.pycode.values import UNKNOWN, Builtin, Call, External, Host, Object, Value

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(eq=False)
class Scope:
    file: ParsedFile
    parent: Scope | None = None
    names: dict[str, Value] = field(default_factory=dict)
    returned: list[Value] = field(default_factory=list)  # several, if it is not known which `return` runs
    yielded: list[Value] = field(default_factory=list)
    outer_names: set[str] = field(default_factory=set)  # declared `global` or `nonlocal`
    star_import: str | None = None  # the last external module whose names were all imported

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def bind(self, name: str, value: Value) -> None:
        target = self
        if name in self.outer_names:
            target = next(scope for scope in self.chain() if name in scope.names or not scope.parent)
        target.names[name] = value

    def origin(self, node: ast.expr | ast.stmt) -> Origin:
        return Origin(self.file.path, node.lineno)


@dataclass(eq=False)
class Function(Object):
    name: str
    node: FunctionNode
    closure: Scope
    defaults: dict[str, Value]
    run: Callable[[Function, Call], Value]

    def call(self, call: Call) -> Value:
        return self.run(self, call)

    def attribute(self, name: str) -> Value:
        return self.name if name == "__name__" else UNKNOWN

    def bind_arguments(self, call: Call) -> Scope:
        signature = self.node.args
        positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
        names: dict[str, Value] = dict(zip(positional, call.args, strict=False))
        keywords: dict[Value, Value] = dict(call.kwargs)
        for name in (*positional[len(names) :], *(parameter.arg for parameter in signature.kwonlyargs)):
            names[name] = keywords.pop(name, self.defaults.get(name, UNKNOWN) if call.complete else UNKNOWN)
        if signature.vararg:
            names[signature.vararg.arg] = tuple(call.args[len(positional) :])
        if signature.kwarg:
            names[signature.kwarg.arg] = keywords if call.complete else keywords | {UNKNOWN: UNKNOWN}
        return Scope(self.closure.file, self.closure, names)

    def as_method(self, owner: Class, instance: Instance | None) -> Value:
        decorators = {getattr(node, "id", None) for node in getattr(self.node, "decorator_list", [])}
        receiver = owner if "classmethod" in decorators else instance
        if receiver is None or "staticmethod" in decorators:
            return self
        if decorators & {"property", "cached_property"}:
            return self.call(Call(self.closure.origin(self.node), [receiver]))
        return Builtin(lambda call: self.call(replace(call, args=[receiver, *call.args])))


@dataclass(eq=False)
class Class(Object):
    name: str
    members: dict[str, Value]  # inherited ones included
    fields: list[str]  # annotated names, which a dataclass or named tuple takes as arguments
    external_bases: list[External]
    host: Host

    def attribute(self, name: str, instance: Instance | None = None) -> Value:
        if name not in self.members:
            return External(f"{self.external_bases[0].name}.{name}") if self.external_bases else UNKNOWN
        member = self.members[name]
        if isinstance(member, Function):
            return member.as_method(self, instance)
        if any(base.last_name.endswith("Enum") for base in self.external_bases):
            return UNKNOWN
        return member

    def call(self, call: Call) -> Value:
        if self.external_bases:
            hosted = self.host.construct(self.name, self.external_bases, call)
            if hosted is not NotImplemented:
                return hosted
        instance = Instance(self)
        initializer = self.members.get("__init__")
        if isinstance(initializer, Function):
            initializer.call(replace(call, args=[instance, *call.args]))
        else:
            for position, name in enumerate(self.fields):
                instance.assign(name, call.get(name, position, self.members.get(name, UNKNOWN)))
        return instance


@dataclass(eq=False)
class Instance(Object):
    of: Class
    attributes: dict[str, Value] = field(default_factory=dict)

    def attribute(self, name: str) -> Value:
        return self.attributes[name] if name in self.attributes else self.of.attribute(name, self)

    def assign(self, name: str, value: Value) -> None:
        self.attributes[name] = value


@dataclass(eq=False)
class Module(Object):
    name: str
    names: dict[str, Value]
    submodule: Callable[[str], Value]

    def attribute(self, name: str) -> Value:
        return self.names[name] if name in self.names else self.submodule(name)

    def assign(self, name: str, value: Value) -> None:
        self.names[name] = value
