"""Where the value of an expression comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.composites import shaped, struct
from datalineage.sql.context import Unsupported, line_of
from datalineage.sql.keywords import is_date_part
from datalineage.sql.nested import element_of
from datalineage.sql.relations import VALUE_KINDS, Column, Origin, Origins, Relation, merge, through, unnamed
from datalineage.sql.scope import Scope, whole_row
from datalineage.sql.stars import expand_star

_LEAVES = frozenset({exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.JSONPath})
_XML_METHODS = ("value", "query", "exist", "nodes")


def value_of(node: exp.Expr, scope: Scope) -> Column:
    """The expression as a column, with the fields of any struct that it holds."""
    handler = _VALUES.get(type(node))
    if handler is not None:
        return handler(node, scope)
    return shaped(node, origins_of([node], scope, "transformation"), scope, value_of)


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
    if this.is_int:  # ClickHouse's `tuple.1`
        qualifiers = [node.args[part] for part in ("catalog", "db", "table") if node.args.get(part)]
        return scope.path([*qualifiers, this], line_of(node))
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
    if local := next((outer.locals[key] for outer in scope.outwards() if key in outer.locals), None):
        return local
    # sqlglot turns every column in the receiver of `(a + b).method()` into a plain name.
    inner = node
    while (parent := inner.parent) is not None:
        if isinstance(parent, exp.Dot) and parent.this is inner and isinstance(parent.expression, exp.Func):
            return scope.bare(node, line_of(node))
        inner = parent
    return Column("")


def _unit(node: exp.Expr, scope: Scope) -> Column:
    """sqlglot takes the `grain` of `date_trunc(grain, x)` for a date part, even where it is a column."""
    call = node.parent
    if node.arg_key != "unit" or not isinstance(call, exp.Func) or is_date_part(node.name):
        return Column("")
    name, is_always_text = exp.to_identifier(node.name.lower()), scope.context.dialect.date_parts_are_text
    # Short names are more likely abbreviations, such as 'mon', than columns of a table that we do not know.
    is_column = is_always_text and scope.sees(name, or_might=len(node.name) > 4)
    return scope.bare(name, line_of(call)) if is_column else Column("")


def _anonymous(node: exp.Expr, scope: Scope) -> _Parts:
    """Functions that name a variable or a table in a string."""
    parts: _Parts = [(argument, None) for argument in reversed(node.expressions)]
    function, texts = node.name.lower(), [argument.name for argument in node.expressions[:2] if argument.is_string]
    if texts and function == "getvariable":
        parts.append((scope.variable(texts[0]).origins, None))
    elif len(texts) == 2 and function.startswith(("dictget", "joinget")):
        table = scope.context.read(tuple(texts[0].split(".")), line_of(node))
        parts.append((scope.member(table, exp.to_identifier(texts[1]), line_of(node)).origins, None))
    return parts


def _membership(node: exp.Expr, scope: Scope) -> _Parts:
    """`x in name` reads a table, unless there is such a column."""
    field = node.args.get("field")
    if not isinstance(field, exp.Column) or scope.context.dialect.parser not in ("clickhouse", "sqlite"):
        return [(part, None) for part in node.iter_expressions(reverse=True)]
    first = field.parts[0]
    if scope.source([first]) or scope.sees(first) or scope.context.key(first) in scope.macros:
        return [(field, None), (node.this, None)]
    table = exp.Table(this=field.this.copy(), db=field.args.get("table"), catalog=field.args.get("db"))
    return [(_subquery(table, scope).origins, None), (node.this, None)]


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
    """`schema.function(x)`, or in DuckDB and T-SQL `x.method()`."""
    receiver, origins = node.this, origins_of([node.expression], scope, "transformation")
    parts = list(receiver.flatten(unnest=False)) if isinstance(receiver, exp.Dot) else [receiver]
    if not all(isinstance(part, (exp.Identifier, exp.Column)) for part in parts):
        return Column("", merge(origins, origins_of([receiver], scope, "transformation")))
    names = [name for part in parts for name in (part.parts if isinstance(part, exp.Column) else [part])]
    parser = scope.context.dialect.parser
    if parser in ("duckdb", "tsql", "fabric"):
        is_method = parser == "duckdb" or node.expression.name.lower() in _XML_METHODS
        if scope.source(names[:1]) or scope.sees(names[0], or_might=is_method):
            origins = merge(origins, through(scope.path(names, line_of(receiver)).origins, "transformation"))
    return Column("", origins)


def _bracket(node: exp.Expr, scope: Scope) -> Column:
    base, index = value_of(node.this, scope), node.expressions
    if len(index) == 1 and index[0].is_string and base.fields is not None:
        return scope.field(base, exp.to_identifier(index[0].name), line_of(index[0]))
    if base.fields and not base.is_array and scope.context.dialect.parser in ("trino", "presto") and index[0].is_int:
        return scope.field(base, exp.Literal.number(int(index[0].name) + 1), line_of(node))  # sqlglot counts from 0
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
    if len(parameters) == 1 and (not scope.context.dialect.lambdas or _is_json_path(node, scope)):
        origins = merge(origins, scope.bare(parameters[0], line_of(parameters[0])).origins)
    return Column("", origins)


def _is_json_path(node: exp.Expr, scope: Scope) -> bool:
    body, name = node.this, node.expressions[0]
    while isinstance(body, (exp.JSONExtract, exp.JSONExtractScalar, exp.Cast, exp.Binary)):
        body = body.this
    if not isinstance(body, exp.Literal) or node.parent is None:
        return False
    is_used = any(other.name == name.name for other in node.this.find_all(exp.Identifier))
    may_be_json = body.is_string and not is_used and scope.context.dialect.parser != "clickhouse"
    return node.parent.this is node or (may_be_json and scope.sees(name, or_might=True))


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
    is_value = isinstance(node.this, (exp.PercentileCont, exp.PercentileDisc)) or not node.this.find(exp.Column)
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
    exp.Struct: lambda node, scope: struct(node, scope, value_of),
    exp.Var: _unit,
    exp.Placeholder: lambda node, scope: Column("", scope.variable("@" + node.name).origins),
    exp.JSONExtract: _json_path,
    exp.Exists: _exists,
    exp.Lambda: _lambda,
    exp.Comprehension: _comprehension,
    **dict.fromkeys((exp.Subquery, exp.Select, exp.Union, exp.Intersect, exp.Except), _subquery),
}
_PARTS: dict[type, Callable[[exp.Expr, Scope], _Parts]] = {
    exp.Anonymous: _anonymous,
    exp.In: _membership,
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.Filter: lambda node, scope: [(node.this, None), (node.expression, "filter")],
    exp.Order: lambda node, scope: [(node.this, None), *((key, "sort") for key in node.expressions)],
    exp.HavingMax: lambda node, scope: [(node.this, None), (node.expression, "sort")],
    exp.PropertyEQ: lambda node, scope: [(node.expression, None)],
    exp.Kwarg: lambda node, scope: [(node.expression, None)],
    exp.Collate: lambda node, scope: [(node.this, None)],
}
