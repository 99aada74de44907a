"""A query's relation, from its clauses."""

from __future__ import annotations

from functools import partial, reduce
from graphlib import TopologicalSorter

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql import EXTERNAL_CTE
from datalineage.sql.context import Derived, Ledger, Unsupported, line_of
from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.joins import add_tables, aliased
from datalineage.sql.nested import spread
from datalineage.sql.pivots import match_recognize, pivot
from datalineage.sql.projections import project
from datalineage.sql.relations import Column, Origin, Origins, Relation, either, merge, through, unnamed
from datalineage.sql.scope import Scope
from datalineage.sql.set_operations import combine
from datalineage.sql.stars import expand_star

# Spark calls the struct that grouping by one of these gives after the function.
_TIME_WINDOWS = {"window": "window", "time_window": "window", "session_window": "session_window"}


def resolve_query(node: exp.Expr, outer: Scope) -> Relation:
    scope = Scope(outer.context, outer)
    bind_ctes(node, scope)
    if isinstance(node, exp.Select):
        return _select(node, scope)
    if isinstance(node, exp.SetOperation):
        relation = _set_operation(node, scope)
    elif isinstance(node, (exp.Subquery, exp.Paren)):
        relation = resolve_query(node.this, scope)
    elif isinstance(node, exp.Values):
        return _values(node, scope)
    elif isinstance(node, exp.Pivot):
        add_tables(node.this, [], scope)
        relation = pivot(node, scope)
        scope = Scope(outer.context, outer)
    elif isinstance(node, (exp.Table, exp.Unnest)):
        add_tables(node, [], scope)
        return scope.everything()
    else:
        raise Unsupported(f"{node.key.upper()} as a query")
    if not (node.args.get("order") or node.args.get("limit")):
        return relation
    scope.add((), relation)
    return relation.steered(_ordering(node, relation, scope))


def bind_ctes(node: exp.Expr, scope: Scope) -> None:
    clause = node.args.get("with_")
    if not clause:
        return
    context = scope.context
    scope.ctes = dict(scope.ctes)
    statement = context.ledger
    may_recurse = clause.args.get("recursive") or not context.dialect.recursion_needs_keyword
    sees_later = clause.args.get("recursive") and context.dialect.parser in ("postgres", "bigquery")
    for cte in _in_order_of_need(clause.expressions, scope) if sees_later else clause.expressions:
        alias = cte.args["alias"]
        key = context.key(alias.this)
        if cte.args.get("scalar") and not isinstance(cte.this, exp.Select):
            scope.macros = scope.macros | {key: cte.this}
            continue
        if isinstance(cte.this, exp.Select) and cte.this.expressions and cte.this.expressions[0].alias == EXTERNAL_CTE:
            continue
        ledger = context.ledger = Ledger()
        try:
            body = cte.this.unnest()
            if may_recurse and isinstance(body, exp.SetOperation) and key in _bare_tables(body.expression, scope):
                relation = _recursive(cte, key, scope)
            else:
                relation = aliased(context.query(cte.this, scope), alias.columns, scope)
        finally:
            context.ledger = statement
        scope.ctes[key] = Derived(relation, ledger)
        if context.dialect.binds_unused_ctes:
            statement.includes[ledger] = None
        else:
            statement.reads = ledger.reads | statement.reads


def _in_order_of_need(ctes: list[exp.Expr], scope: Scope) -> list[exp.Expr]:
    """Under WITH RECURSIVE, a CTE may read one that is written after it."""
    by_key = {scope.context.key(cte.args["alias"].this): cte for cte in ctes}
    needs = {
        key: [name for name in _bare_tables(cte, scope) if name in by_key and name != key]
        for key, cte in by_key.items()
    }
    return [by_key[key] for key in TopologicalSorter(needs).static_order()]


def _bare_tables(node: exp.Expr, scope: Scope) -> list[str]:
    tables = node.find_all(exp.Table)
    return [scope.context.key(t.this) for t in tables if not t.db and isinstance(t.this, exp.Identifier)]


def _recursive(cte: exp.Expr, key: str, scope: Scope) -> Relation:
    """Start from the anchor and feed the result back until it stops growing."""
    names, anchor = cte.args["alias"].columns, cte.this.unnest()
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    relation = aliased(resolve_query(anchor, scope), names, scope)
    for _ in range(len(relation.columns) + 2):
        scope.ctes[key] = Derived(relation, Ledger())
        previous, relation = relation, aliased(resolve_query(cte.this, scope), names, scope)
        if _contents(previous) == _contents(relation):
            break
    return relation


def _contents(relation: Relation) -> list[set[Origin]]:
    return [set(relation.steering), *(set(column.origins) for column in relation.columns)]


def _set_operation(node: exp.Expr, scope: Scope) -> Relation:
    """A loop, as a union of a thousand branches is a tree a thousand deep."""
    spine = [node]
    while isinstance(first := spine[-1].this, exp.SetOperation) and not (
        first.args.get("with_") or first.args.get("order")
    ):
        spine.append(first)
    relation = resolve_query(spine[-1].this, scope)
    for operation in reversed(spine):
        relation = combine(operation, relation, resolve_query(operation.expression, scope), scope)
    return relation


def _values(node: exp.Expr, scope: Scope) -> Relation:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    prefix, first = {"duckdb": ("col", 0), "spark": ("col", 1), "databricks": ("col", 1)}.get(
        scope.context.dialect.parser, ("column", 1)
    )
    columns = [reduce(either, (value_of(cell, scope) for cell in cells)) for cells in zip(*rows, strict=False)]
    return Relation([replace(column, name=f"{prefix}{n}", key=None) for n, column in enumerate(columns, first)])


def _select(node: exp.Select, scope: Scope) -> Relation:
    args, context = node.args, scope.context
    source = args.get("from_")
    rule, scope.alias_rule = scope.alias_rule, "never"
    if args.get("joins") and context.dialect.parser in ("snowflake", "clickhouse"):
        # ON may name an alias of the select list, where no table has such a column.
        scope.pending_aliases = {
            context.key(item.args["alias"]): partial(value_of, item.this, scope)
            for item in node.expressions
            if type(item) is exp.Alias
        }
    add_tables(source.this if source else None, [*(args.get("joins") or []), *(args.get("laterals") or [])], scope)
    scope.alias_rule, scope.pending_aliases, scope.aliases = rule, {}, {}
    if recognize := args.get("match"):
        matched = match_recognize(recognize, scope)
        scope.visible, scope.sources = [], []
        scope.add((context.key(recognize.args["alias"].this),) if recognize.alias else (), matched)
    scope.windows = {window.name.lower(): window for window in args.get("windows") or []}

    for key in args["group"].expressions if args.get("group") else ():
        if isinstance(key, exp.Anonymous) and (name := _TIME_WINDOWS.get(key.name.lower())):
            scope.locals[name] = value_of(key, scope)

    relation, items = project(node.expressions, scope)

    steering = [origin for visible in scope.visible for origin in visible.steering]
    steering += origins_of([args.get("prewhere"), args.get("where"), args.get("connect")], scope, "filter")
    scope.alias_rule = "before" if context.dialect.groups_by_alias_first else "after"
    if group := args.get("group"):
        steering += _grouping(group, relation, items, scope)
    steering += origins_of([args.get("having"), args.get("qualify")], scope, "filter")
    for window in scope.windows.values():  # bound even if no function uses it
        origins_of([*(window.args.get("partition_by") or []), window.args.get("order")], scope, "window")
    if distinct := args.get("distinct"):
        on = distinct.args.get("on")
        keys = _keys(on.expressions or [on], relation, scope, outputs_first=True) if on else relation.values()
        steering += through(keys, "group")
    steering += _ordering(node, relation, scope)
    if hint := args.get("hint"):
        for call in hint.expressions:
            if call.name.lower().startswith(("repartition", "rebalance")):
                _keys([key for key in call.expressions if not key.is_int], relation, scope, outputs_first=True)
    if excluded := args.get("exclude"):
        output = Scope(context)
        output.add((), relation)
        relation = expand_star(exp.Star(except_=[name.copy() for name in excluded]), output, value_of) or relation
    if args.get("kind") == "VALUE" and len(relation.columns) == 1 and relation.columns[0].fields:
        relation = spread(relation.columns[0], context.dialect)
    return relation.steered(steering)


def _grouping(group: exp.Expr, relation: Relation, items: list[exp.Expr | None], scope: Scope) -> Origins:
    if group.args.get("all") and not group.expressions:
        pairs = zip(relation.columns, items, strict=True)
        keys = [column for column, item in pairs if item is None or not item.find(exp.AggFunc, exp.Window)]
        return through(Relation(keys, relation.stars, relation.rest).values(), "group")
    # A column that `*` gained would be missing from the list.
    carried = tuple(star for star in relation.stars if star.kind == "star")
    if carried:
        scope.context.same_width(carried, (), line_of(group))
    return through(_keys(list(group.iter_expressions()), relation, scope, outputs_first=False), "group")


def _ordering(node: exp.Expr, relation: Relation, scope: Scope) -> Origins:
    keys: list[exp.Expr] = []
    for clause in ("order", "sort", "cluster", "distribute"):
        if found := node.args.get(clause):
            keys += [key.this if isinstance(key, exp.Ordered) else key for key in found.expressions]
            keys += [fill for key in found.expressions if (fill := key.args.get("with_fill"))]
    limit, offset = node.args.get("limit"), node.args.get("offset")
    limited = origins_of([limit, offset], scope, "filter") if limit or offset else ()
    return merge(through(_keys(keys, relation, scope, outputs_first=True), "sort"), limited) if keys else limited


def _keys(keys: list[exp.Expr], output: Relation, scope: Scope, outputs_first: bool) -> Origins:
    """Keys of GROUP BY and ORDER BY, which may name an output column or give its position."""
    found: list[Origin] = []
    for key in keys:
        if key.is_int:
            known = 0 < int(key.name) <= output.placed
            found += unnamed(output.columns[int(key.name) - 1].origins) if known else output.values()
        elif isinstance(key, exp.Var) and key.name.upper() == "ALL":
            found += output.values()
        elif isinstance(key, (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)):
            found += _keys(key.expressions, output, scope, outputs_first)
        elif outputs_first and (column := _output_named(key, output)):
            found += scope.context.name(column, line_of(key)).origins
        else:
            found += origins_of([key], scope, "transformation")
    return tuple(found)


def _output_named(key: exp.Expr, output: Relation) -> Column | None:
    named = output.named(key.name.lower()) if isinstance(key, exp.Column) and not key.table else None
    return named[0] if named else None
