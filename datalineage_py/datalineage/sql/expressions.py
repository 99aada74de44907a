"""Where the value of an expression comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.context import Unsupported, line_of
from datalineage.sql.nested import element_of
from datalineage.sql.relations import VALUE_KINDS, Column, Origin, Origins, Relation, either, merge, through, unnamed
from datalineage.sql.scope import Scope, whole_row
from datalineage.sql.stars import expand_star

_LEAVES = frozenset({exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.Var, exp.JSONPath, exp.Placeholder})
# These return one of their argument's values, or an array of them, so a struct keeps its fields.
_PICKERS = (exp.AnyValue, exp.ArgMax, exp.ArgMin, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead)
_COLLECTORS = (exp.ArrayAgg, exp.ArrayUniqueAgg, exp.List)
_WRAPPERS = (exp.Window, exp.Filter, exp.Order, exp.Limit, exp.IgnoreNulls, exp.RespectNulls, exp.HavingMax)


def value_of(node: exp.Expr, scope: Scope) -> Column:
    """The expression as a column, with the fields of any struct that it holds."""
    handler = _VALUES.get(type(node))
    if handler is not None:
        return handler(node, scope)
    origins = origins_of([node], scope, "transformation")
    if isinstance(node, exp.Cast):
        return _cast(node, origins, scope)
    if isinstance(node, _WRAPPERS + _PICKERS + _COLLECTORS):
        return _picked(node, origins, scope)
    if isinstance(node, (exp.Case, exp.If, exp.Coalesce, exp.Array)) and node.find(exp.Struct, exp.Select):
        return _chosen(node, origins, scope)
    return Column("", origins)


def origins_of(nodes: Iterable[exp.Expr | None], scope: Scope, kind: str) -> Origins:
    """A loop and not recursion, as a chain of a thousand ORs is a tree a thousand deep."""
    found: list[Origin] = []
    stack = [(node, kind) for node in nodes if node is not None]
    stack.reverse()
    while stack:
        node, kind = stack.pop()
        node_type = type(node)
        if node_type in _LEAVES:
            continue
        if handler := _VALUES.get(node_type):
            found += through(handler(node, scope).origins, kind)
        elif splitter := _PARTS.get(node_type):
            for part, role in splitter(node, scope):
                if isinstance(part, exp.Expr):
                    stack.append((part, _within(kind, role)))
                elif part:
                    found += through(part, _within(kind, role))
        else:
            if kind == "transformation" and isinstance(node, exp.AggFunc):
                kind = "aggregation"
            stack += [(child, kind) for child in node.iter_expressions(reverse=True)]
    return tuple(dict.fromkeys(found))


def _within(kind: str, role: str | None) -> str:
    return role if role and kind in VALUE_KINDS else kind


def _column(node: exp.Expr, scope: Scope) -> Column:
    this = node.args["this"]
    if type(this) is exp.Identifier:
        if not node.args.get("table"):
            if scope.macros and scope.context.key(this) in scope.macros:
                return _expanded(this, scope)
            return scope.bare(this, this.meta_get("line"))
        assert isinstance(node, exp.Column)
        return scope.path(node.parts, this.meta_get("line"))
    if isinstance(this, exp.Star):
        return _star(node, scope)
    if isinstance(this, exp.Parameter):
        return _parameter(this, scope, scope.source([node.args["table"]]) if node.args.get("table") else None)
    return value_of(this, scope)


def _expanded(name: exp.Expr, scope: Scope) -> Column:
    key, macros = scope.context.key(name), scope.macros
    scope.macros = {other: body for other, body in macros.items() if other != key}
    column = value_of(macros[key], scope)
    scope.macros = macros
    return replace(column, name=name.name)


def _star(node: exp.Expr, scope: Scope) -> Column:
    if isinstance(node, exp.Star) and isinstance(node.parent, exp.Count):
        return Column("")
    return whole_row(expand_star(node, scope, value_of) or scope.everything())


def _columns(node: exp.Expr, scope: Scope) -> Column:
    if not node.args.get("unpack"):
        if scope.spread_column is not None:
            return scope.spread_column
        scope.spread_over = node
    return replace(_star(node, scope), fields=None)


def _identifier(node: exp.Expr, scope: Scope) -> Column:
    """A lambda's parameter, or a name that is no reference at all, such as an alias."""
    key = scope.context.key(node)
    return next((outer.locals[key] for outer in scope.outwards() if key in outer.locals), Column(""))


def _parameter(node: exp.Expr, scope: Scope, relation: Relation | None = None) -> Column:
    if not node.name.isdigit():
        return scope.variable("@" + node.name)
    if isinstance(node, exp.Parameter) and scope.context.dialect.parser != "snowflake":
        return Column("")
    return by_position(relation or scope.everything(), int(node.name), scope)


def by_position(relation: Relation, position: int, scope: Scope) -> Column:
    """`$2` or `#2`: dropping that column or an earlier one makes it read another."""
    if not relation.complete or not 0 < position <= len(relation.columns):
        scope.context.same_width(relation.stars, (), None)
        return Column("", relation.values())
    scope.context.count_on(relation.columns[:position], None)
    column = relation.columns[position - 1]
    return replace(column, origins=unnamed(column.origins))


def _dynamic(node: exp.Expr, scope: Scope) -> Column:
    if not node.this.is_string:
        raise Unsupported("IDENTIFIER() of a variable")
    return scope.path([exp.to_identifier(part.strip('"')) for part in node.name.split(".")], line_of(node))


def _dot(node: exp.Expr, scope: Scope) -> Column:
    if isinstance(node.expression, exp.Star):
        return _star(node, scope)
    path: list[exp.Expr] = []
    base = node
    while isinstance(base, exp.Dot) and isinstance(base.expression, exp.Identifier):
        path.insert(0, base.expression)
        base = base.this
    if not path:
        return _call(node, scope)
    line = line_of(path[-1])
    if isinstance(base, (exp.Column, exp.Identifier)):
        return scope.path([*(base.parts if isinstance(base, exp.Column) else [base]), *path], line)
    return reduce(lambda column, field: scope.field(column, field, line), path, value_of(base, scope))


def _call(node: exp.Expr, scope: Scope) -> Column:
    """`schema.function(x)`, or in DuckDB `x.function()`."""
    receiver, origins = node.this, origins_of([node.expression], scope, "transformation")
    parts = list(receiver.flatten()) if isinstance(receiver, exp.Dot) else [receiver]
    if not all(isinstance(part, (exp.Identifier, exp.Column)) for part in parts):
        return Column("", merge(origins, origins_of([receiver], scope, "transformation")))
    names = [name for part in parts for name in (part.parts if isinstance(part, exp.Column) else [part])]
    first = names[0].name.lower()
    may_be_column = (
        scope.source(names[:1])
        or _identifier(names[0], scope).origins
        or first in scope.aliases
        or any(r.named(first) or not r.complete for outer in scope.outwards() for r in outer.visible)
    )
    if scope.context.dialect.parser == "duckdb" and may_be_column:
        origins = merge(origins, through(scope.path(names, line_of(receiver)).origins, "transformation"))
    return Column("", origins)


def _bracket(node: exp.Expr, scope: Scope) -> Column:
    base, index = value_of(node.this, scope), node.expressions
    if len(index) == 1 and index[0].is_string and base.fields is not None:
        return scope.field(base, exp.to_identifier(index[0].name), line_of(index[0]))
    element = element_of(base, scope.context.dialect)
    return replace(element, origins=merge(element.origins, origins_of(index, scope, "transformation")))


def _extract(node: exp.Expr, scope: Scope) -> Column:
    return scope.field(value_of(node.this, scope), exp.to_identifier(node.expression.name), line_of(node))


def _json_path(node: exp.Expr, scope: Scope) -> Column:
    """An object that the query built is read like a struct."""
    column = value_of(node.this, scope)
    steps = node.expression.expressions[1:] if isinstance(node.expression, exp.JSONPath) else []
    if column.fields is None or not steps or not isinstance(steps[0], exp.JSONPathKey):
        others = origins_of([node.expression, *node.expressions], scope, "transformation")
        return Column("", merge(through(column.origins, "transformation"), others))
    for step in steps:
        if isinstance(step, exp.JSONPathKey):
            column = scope.field(column, exp.to_identifier(step.name), line_of(node))
    return replace(column, origins=through(column.origins, "transformation"))


def _struct(node: exp.Expr, scope: Scope) -> Column:
    columns: list[Column] = []
    stars: Origins = ()
    for part in node.expressions:
        if spread := expand_star(part, scope, value_of):
            columns += spread.columns
            stars += spread.stars
        elif isinstance(part, exp.PropertyEQ):
            columns.append(replace(value_of(part.expression, scope), name=part.name, key=None))
        else:
            columns.append(replace(value_of(part, scope), name=part.alias_or_name, key=None))
    return whole_row(Relation(columns, stars))


def _cast(node: exp.Expr, origins: Origins, scope: Scope) -> Column:
    """Casting a row to a struct type names its fields by position."""
    target = node.args.get("to")
    if not (isinstance(target, exp.DataType) and target.expressions and target.this is exp.DType.STRUCT):
        return Column("", origins, data_type=target if isinstance(target, exp.DataType) else None)
    fields = value_of(node.this, scope).fields
    if fields is None or len(fields.columns) != len(target.expressions):
        return Column("", origins, data_type=target)
    pairs = zip(target.expressions, fields.columns, strict=True)
    return Column("", origins, fields=Relation([Column(part.name, unnamed(f.origins)) for part, f in pairs]))


def _picked(node: exp.Expr, origins: Origins, scope: Scope) -> Column:
    inner, is_array = node, False
    while isinstance(inner, (*_WRAPPERS, *_PICKERS, *_COLLECTORS, exp.Distinct)) and (inner.this or inner.expressions):
        is_array = is_array or isinstance(inner, _COLLECTORS)
        inner = inner.this or inner.expressions[0]
    if not isinstance(inner, (exp.Column, exp.Struct)):
        return Column("", origins)
    picked = value_of(inner, scope)
    if picked.fields is None:
        return Column("", origins)
    # Whatever else the call takes, such as the second argument of `max_by`, decides which struct it is.
    own = {(origin.table, origin.column) for origin in picked.origins}
    others = [o for o in origins if o.kind in VALUE_KINDS and (o.table, o.column) not in own]
    fields = [replace(field, origins=merge(field.origins, others)) for field in picked.fields.columns]
    shape = picked.fields.with_columns(fields, picked.fields.stars)
    return Column("", origins, fields=shape, is_array=is_array or picked.is_array)


def _chosen(node: exp.Expr, origins: Origins, scope: Scope) -> Column:
    """One of several structs, or an array of them."""
    branches = node.args.get("ifs") or ([node] if isinstance(node, exp.If) else [])
    conditions = [branch.this for branch in branches] + ([node.this] if isinstance(node, exp.Case) else [])
    results = [branch.args.get("true") for branch in branches] or [node.this, *node.expressions]
    results += [node.args.get("false"), node.args.get("default")]
    chosen = reduce(either, [value_of(result, scope) for result in results if result is not None])
    if chosen.fields is None:
        return Column("", origins)
    deciding = origins_of(conditions, scope, "transformation")
    fields = [replace(field, origins=merge(field.origins, deciding)) for field in chosen.fields.columns]
    return Column("", origins, fields=Relation(fields, chosen.fields.stars), is_array=isinstance(node, exp.Array))


def _subquery(node: exp.Expr, scope: Scope) -> Column:
    relation = scope.context.query(node, scope)
    if node.unnest().args.get("kind") == "STRUCT":
        row = whole_row(relation)
        return replace(row, origins=merge(row.origins, relation.steering))
    scope.context.same_width(relation.stars, (), line_of(node) if relation.stars else None)
    values = unnamed(merge(*(column.origins for column in relation.columns), relation.unplaced()))
    only = relation.columns[0] if len(relation.columns) == 1 else Column("")
    return replace(only, origins=merge(values, relation.steering))


def _exists(node: exp.Expr, scope: Scope) -> Column:
    if node.expression is not None:  # Spark's `exists(array, lambda)`
        return Column("", origins_of([node.this, node.expression], scope, "transformation"))
    return Column("", scope.context.query(node.this, scope).steering)


def _lambda(node: exp.Expr, scope: Scope) -> Column:
    parameters = [part.this if isinstance(part, exp.Cast) else part for part in node.expressions]
    inner = Scope(scope.context, scope)
    # The call's other arguments already count towards its value, so the parameters add nothing.
    inner.locals = {scope.context.key(parameter): Column("") for parameter in parameters}
    origins = origins_of([node.this], inner, "transformation")
    # In DuckDB `f(payload -> 'key')` parses as a lambda too, but reads JSON from a column.
    if len(parameters) == 1 and (not scope.context.dialect.lambdas or _is_json_path(node)):
        origins = merge(origins, scope.bare(parameters[0], line_of(parameters[0])).origins)
    return Column("", origins)


def _is_json_path(node: exp.Expr) -> bool:
    body = node.this
    while isinstance(body, (exp.JSONExtract, exp.JSONExtractScalar, exp.Cast, exp.Binary)):
        body = body.this
    return isinstance(body, exp.Literal) and node.parent is not None and node.parent.this is node


def _comprehension(node: exp.Expr, scope: Scope) -> Column:
    inner = Scope(scope.context, scope)
    names = [name for name in (node.expression, node.args.get("position")) if name is not None]
    inner.locals = {name.name.lower(): Column("") for name in names}
    iterated = origins_of([node.args.get("iterator")], scope, "transformation")
    return Column("", merge(iterated, origins_of([node.this, node.args.get("condition")], inner, "transformation")))


_Parts = list[tuple["exp.Expr | Origins | None", "str | None"]]


def _window(node: exp.Expr, scope: Scope) -> _Parts:
    parts: _Parts = [(node.this, None)]
    window: exp.Expr | None = node
    seen = set()
    while window is not None and id(window) not in seen:
        seen.add(id(window))
        order = window.args.get("order")
        keys = [*(window.args.get("partition_by") or []), *(order.expressions if order else [])]
        parts += [(key, "window") for key in (*keys, window.args.get("spec"))]
        name = window.text("alias").lower()
        window = next((outer.windows[name] for outer in scope.outwards() if name in outer.windows), None)
    return parts


def _within_group(node: exp.Expr, scope: Scope) -> _Parts:
    """`listagg(a) within group (order by b)` sorts by b, but a percentile's value is b itself."""
    is_value = not node.this.find(exp.Column)
    return [(node.this, None), *((key, "aggregation" if is_value else "sort") for key in node.expression.expressions)]


_VALUES: dict[type, Callable[[exp.Expr, Scope], Column]] = {
    exp.Column: _column,
    exp.Alias: lambda node, scope: value_of(node.this, scope),
    exp.Paren: lambda node, scope: value_of(node.this, scope),
    exp.Identifier: _identifier,
    exp.Star: _star,
    exp.Columns: _columns,
    exp.Parameter: _parameter,
    exp.PositionalColumn: _parameter,
    exp.DynamicIdentifier: _dynamic,
    exp.Dot: _dot,
    exp.Bracket: _bracket,
    exp.StructExtract: _extract,
    exp.Struct: _struct,
    exp.JSONExtract: _json_path,
    exp.Exists: _exists,
    exp.Lambda: _lambda,
    exp.Comprehension: _comprehension,
    **dict.fromkeys((exp.Subquery, exp.Select, exp.Union, exp.Intersect, exp.Except), _subquery),
}
_PARTS: dict[type, Callable[[exp.Expr, Scope], _Parts]] = {
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.Filter: lambda node, scope: [(node.this, None), (node.expression, "filter")],
    exp.Order: lambda node, scope: [(node.this, None), *((key, "sort") for key in node.expressions)],
    exp.HavingMax: lambda node, scope: [(node.this, None), (node.expression, "sort")],
    exp.PropertyEQ: lambda node, scope: [(node.expression, None)],
    exp.Kwarg: lambda node, scope: [(node.expression, None)],
    exp.Collate: lambda node, scope: [(node.this, None)],
}
