"""The evaluation of expressions."""

from __future__ import annotations

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from datalineage.pycode import operations
from datalineage.pycode.definitions import Function, FunctionNode, Instance, Scope
from datalineage.pycode.library import standard_library
from datalineage.pycode.repository import Repository
from datalineage.pycode.strings import call_string_method, field_text, to_text
from datalineage.pycode.text import LiteralLocator, Origin, Text, concat
from datalineage.pycode.values import (
    UNKNOWN,
    UNSUITABLE,
    Assumed,
    Builtin,
    Call,
    Choice,
    External,
    Host,
    Object,
    Unknown,
    Value,
    is_known,
    items_of,
    merge,
    truth,
    unique,
)

MAX_STEPS = 300_000
SYMBOLS: dict[type[ast.operator], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitOr: "|",
    ast.LShift: "<<",
    ast.RShift: ">>",
}


class OutOfSteps(Exception):
    pass


class Expressions(ABC):
    def __init__(self, repository: Repository, host: Host) -> None:
        self.repository = repository
        self.host = host
        self._library = standard_library(repository, host, self.invoke)
        self._steps = 0
        self._certain = True  # False inside code that may not run

    @abstractmethod
    def run_function(self, function: Function, call: Call) -> Value: ...

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise OutOfSteps

    @contextmanager
    def uncertainly(self) -> Iterator[None]:
        before, self._certain = self._certain, False
        try:
            yield
        finally:
            self._certain = before

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        try:
            value = self._evaluate(node, scope)
        except UNSUITABLE:
            value = UNKNOWN
        # The work done on a value grows with its size.
        if isinstance(value, (list, tuple, dict)):
            self.spend(len(value) // 20)
        self.spend(1 + len(value.marks) // 20 + len(value) // 2000 if isinstance(value, Text) else 1)
        return value

    def _evaluate(self, node: ast.expr, scope: Scope) -> Value:
        match node:
            case ast.Name():
                return self._look_up(node.id, scope)
            case ast.Constant(value=str(content)):
                if node.end_lineno == node.lineno:
                    return Text(content, [(0, scope.origin(node))])
                return _locator(node, scope).locate(content)
            case ast.Constant():
                return UNKNOWN if node.value is ... else node.value
            case ast.Call():
                return self._call(node, scope)
            case ast.Attribute():
                return self.attribute(self.evaluate(node.value, scope), node.attr)
            case ast.JoinedStr():
                return self._f_string(node, scope)
            case ast.List():
                return self._elements(node.elts, scope)
            case ast.Tuple():
                return tuple(self._elements(node.elts, scope))
            case ast.Set():
                return unique(self._elements(node.elts, scope))
            case ast.Dict():
                return self._dict(node, scope)
            case ast.BinOp():
                left, right = self.evaluate(node.left, scope), self.evaluate(node.right, scope)
                return operations.binary(SYMBOLS[type(node.op)], left, right)
            case ast.UnaryOp(op=ast.Not()):
                decided = truth(self.evaluate(node.operand, scope))
                return UNKNOWN if decided is None else not decided
            case ast.UnaryOp(op=ast.USub()):
                return -self.evaluate(node.operand, scope)
            case ast.BoolOp():
                return self._short_circuit(node, scope)
            case ast.Compare():
                sides = [self.evaluate(side, scope) for side in (node.left, *node.comparators)]
                names = [type(comparison).__name__ for comparison in node.ops]
                results = list(map(operations.compare, names, sides, sides[1:]))
                return False not in results and (UNKNOWN if UNKNOWN in results else True)
            case ast.IfExp():
                decided = truth(self.evaluate(node.test, scope))
                if decided is not None:
                    return self.evaluate(node.body if decided else node.orelse, scope)
                with self.uncertainly():
                    return merge([self.evaluate(node.body, scope), self.evaluate(node.orelse, scope)])
            case ast.Subscript():
                return operations.subscript(self.evaluate(node.value, scope), self.evaluate(node.slice, scope))
            case ast.Slice():
                bounds = (node.lower, node.upper, node.step)
                return slice(*(bound and self.evaluate(bound, scope) for bound in bounds))
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                rounds = self._rounds(node.generators, Scope(scope.file, scope))
                items = [self.evaluate(node.elt, inner) for inner in rounds]
                return unique(items) if isinstance(node, ast.SetComp) else items
            case ast.DictComp():
                rounds = self._rounds(node.generators, Scope(scope.file, scope))
                return operations.entries_of([self._elements([node.key, node.value], each) for each in rounds])
            case ast.Lambda():
                return self.define("<lambda>", node, scope)
            case ast.NamedExpr():
                self.assign(node.target, value := self.evaluate(node.value, scope), scope)
                return value
            case ast.Yield(value=ast.expr() as yielded):
                scope.yielded.append(self.evaluate(yielded, scope))
            case ast.YieldFrom():
                scope.yielded += items_of(self.evaluate(node.value, scope))
        return UNKNOWN

    def _look_up(self, name: str, scope: Scope) -> Value:
        for outer in scope.chain():
            if name in outer.names:
                return outer.names[name]
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        return External(f"{outer.star_import}.{name}" if outer.star_import else name)

    def _f_string(self, node: ast.JoinedStr, scope: Scope) -> Text:
        locator = _locator(node, scope)
        parts: list[str] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                conversion = chr(part.conversion) if part.conversion > 0 else None
                spec = to_text(self.evaluate(part.format_spec, scope)) if part.format_spec else ""
                parts.append(field_text(self.evaluate(part.value, scope), conversion, spec))
            elif isinstance(part, ast.Constant):
                parts.append(locator.locate(str(part.value)))
        return concat(parts)

    def _elements(self, nodes: list[ast.expr], scope: Scope) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += items_of(self.evaluate(node.value, scope))
            else:
                values.append(self.evaluate(node, scope))
        return values

    def _dict(self, node: ast.Dict, scope: Scope) -> dict[Value, Value]:
        entries: dict[Value, Value] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                entries |= operations.entries_of(self.evaluate(value, scope))
            else:
                entries[operations.as_key(self.evaluate(key, scope))] = self.evaluate(value, scope)
        return entries

    def _short_circuit(self, node: ast.BoolOp, scope: Scope) -> Value:
        stops_at = isinstance(node.op, ast.Or)
        possible = []
        for operand in node.values:
            value = self.evaluate(operand, scope)
            decided = truth(value)
            if decided in (None, stops_at) or operand is node.values[-1]:
                possible.append(value)
            if decided == stops_at:
                break
        return merge(possible)

    def _rounds(self, generators: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """Binds a comprehension's variables, once for each item that its conditions may keep."""
        if not generators:
            yield scope
            return
        for item in items_of(self.evaluate(generators[0].iter, scope)):
            self.spend()
            self.assign(generators[0].target, item, scope)
            if all(truth(self.evaluate(condition, scope)) is not False for condition in generators[0].ifs):
                yield from self._rounds(generators[1:], scope)

    def attribute(self, value: Value, name: str) -> Value:
        match value:
            case Object():
                return value.attribute(name)
            case External():
                return External(f"{value.name}.{name}")
            case Choice():
                return merge(self.attribute(option, name) for option in value.options)
            case Assumed(value=default):
                method = self.attribute(default, name)
                return Builtin(lambda call: Assumed(self.invoke(method, call)))
            case str():
                return Builtin(lambda call: call_string_method(value, name, call))
            case dict():
                return Builtin(lambda call: operations.call_dict_method(value, name, call, self._certain))
            case list():
                return Builtin(lambda call: operations.call_list_method(value, name, call, self._certain))
        return UNKNOWN

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        callee = self.evaluate(node.func, scope)
        call = Call(scope.origin(node), self._elements(node.args, scope))
        call.complete = UNKNOWN not in call.args or not any(isinstance(arg, ast.Starred) for arg in node.args)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            for name, item in ({keyword.arg: value} if keyword.arg else operations.entries_of(value)).items():
                if keyword.arg or (isinstance(name, str) and is_known(name)):
                    call.kwargs[name] = item
                else:
                    call.complete = False
        return self.invoke(callee, call)

    def invoke(self, callee: Value, call: Call) -> Value:
        if isinstance(callee, Object):
            return callee.call(call)
        if isinstance(callee, Choice):
            with self.uncertainly():
                return merge([self.invoke(option, call) for option in callee.options])
        if isinstance(callee, External) and callee.name in self._library:
            return self._library[callee.name](call)
        result = self.host.call(callee if isinstance(callee, Unknown) else UNKNOWN, call)
        if result is not NotImplemented:
            return result
        return External(f"{callee.name}()", call) if isinstance(callee, External) else UNKNOWN

    def define(self, name: str, node: FunctionNode, scope: Scope) -> Function:
        signature = node.args
        positional = [*signature.posonlyargs, *signature.args]
        pairs = [
            *zip(reversed(positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.evaluate(default, scope) for parameter, default in pairs if default}
        return Function(name, node, scope, defaults, self.run_function)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name():
                scope.bind(target.id, value)
            case ast.Tuple() | ast.List():
                for element, item in zip(target.elts, _unpack(target.elts, value), strict=True):
                    self.assign(element.value if isinstance(element, ast.Starred) else element, item, scope)
            case ast.Attribute():
                owner = self.evaluate(target.value, scope)
                if isinstance(owner, Instance):
                    operations.store(owner.attributes, target.attr, value, self._certain)
                elif isinstance(owner, Object):
                    owner.assign(target.attr, value)
            case ast.Subscript():
                container, key = self.evaluate(target.value, scope), self.evaluate(target.slice, scope)
                if isinstance(container, dict):
                    operations.store(container, key, value, self._certain)
                elif isinstance(container, list) and isinstance(key, int):
                    container[key] = value if self._certain else merge([container[key], value])
                elif isinstance(container, list):
                    container.append(UNKNOWN)


def _unpack(targets: list[ast.expr], value: Value) -> list[Value]:
    items = [UNKNOWN] if isinstance(value, Unknown) else items_of(value)
    star = next((index for index, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        return [*items[:star], items[star:end], *items[end:]]
    return items if len(items) == len(targets) else [UNKNOWN] * len(targets)


def _locator(node: ast.expr, scope: Scope) -> LiteralLocator:
    lines = scope.file.lines[node.lineno - 1 : node.end_lineno]
    lines[0] = lines[0].encode()[node.col_offset :].decode(errors="ignore")  # the offset counts bytes
    return LiteralLocator(lines, Origin(scope.file.path, node.lineno))
