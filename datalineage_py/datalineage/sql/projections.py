"""The select list."""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.joins import aliased
from datalineage.sql.nested import element_of, fields_of, spread
from datalineage.sql.relations import Column, Relation, side_by_side, through, unnamed
from datalineage.sql.scope import Scope
from datalineage.sql.stars import expand_star
from datalineage.sql.table_functions import GENERATORS, generated_rows


def project(items: list[exp.Expr], scope: Scope) -> tuple[Relation, list[exp.Expr | None]]:
    """The columns, and for each the item that computes it (None if a star brought it)."""
    context = scope.context
    if scope.alias_rule == "before":
        scope.pending_aliases = {
            context.key(alias.args["alias"]): partial(value_of, alias.this, scope)
            for item in items
            for alias in item.find_all(exp.Alias)
            if alias.parent_select is item.parent
        }
    parts: list[Relation] = []
    plain: list[Column] = []
    sources: list[exp.Expr | None] = []
    unnamed_count = 0
    for item in items:
        is_alias = type(item) is exp.Alias
        key = context.key(item.args["alias"]) if is_alias else None
        if key is not None:
            scope.pending_aliases.pop(key, None)
        several = _several(item, scope)
        if several is None:
            scope.spread_over = None
            column = value_of(item, scope)
            if scope.spread_over is not None:
                several = _for_each_column(item, scope.spread_over, scope)
        if several is not None:
            parts += [Relation(plain), several] if plain else [several]
            plain = []
            sources += [None] * len(several.columns)
            continue
        if key is not None:
            column = Column(item.alias, column.origins, key, column.fields, column.data_type, column.is_array)
            scope.aliases[key] = column
        elif type(item) is not exp.Column:
            name = _implied_name(item, column, scope)
            if not name:
                name = _made_up_name(item, len(sources), unnamed_count, scope)
                unnamed_count += 1
            column = replace(column, name=name, key=None)
        plain.append(column)
        sources.append(item)
    if plain or not parts:
        parts.append(Relation(plain))
    return side_by_side(parts), sources


def _several(item: exp.Expr, scope: Scope) -> Relation | None:
    """The columns of an item that gives other than one."""
    dialect = scope.context.dialect
    if isinstance(item, exp.QueryTransform):
        schema = item.args.get("schema")
        origins = origins_of(item.expressions, scope, "transformation")
        names = [name.name for name in schema.expressions] if schema else ["key", "value"]
        return Relation([Column(name, origins) for name in names])
    if isinstance(item, exp.Aliases):
        if starred := expand_star(item.this, scope, value_of):
            return aliased(starred, item.expressions, scope)
        return generated_rows(item.this, [name.name for name in item.expressions], "", scope)
    if isinstance(item, exp.Apply):
        inner = _several(item.this, scope) or Relation()
        applied = [
            Column(f"{item.expression.name}({column.name})", through(unnamed(column.origins), "transformation"))
            for column in inner.columns
        ]
        return Relation(applied, rest=None if inner.complete else inner.unplaced())
    if isinstance(item, GENERATORS) and dialect.parser == "duckdb":
        value = value_of(item.this, scope)
        is_recursive = any(isinstance(option, exp.PropertyEQ) for option in item.expressions)
        if not value.is_array and fields_of(value, dialect):
            return spread(value, dialect)
        if is_recursive:
            return spread(element_of(value, dialect), dialect)
    elif isinstance(item, GENERATORS) and dialect.parser in ("spark", "databricks", "hive"):
        return generated_rows(item, [], "", scope)
    return expand_star(item, scope, value_of)


def _for_each_column(item: exp.Expr, selector: exp.Expr, scope: Scope) -> Relation:
    """`min(columns('a.*'))` is one column for each that matches, under that column's name."""
    matched = expand_star(selector, scope, value_of) or Relation()
    columns = []
    for column in matched.columns:
        scope.spread_column = column
        origins = value_of(item, scope).origins
        if isinstance(item, exp.Alias):
            columns.append(Column(_spread_name(item.alias, selector, column.name), unnamed(origins)))
        else:
            columns.append(Column(column.name, origins, column.key))
    scope.spread_column = None
    if isinstance(item, exp.Alias):
        # A new column would match under a name that no rule here can foresee.
        return Relation(columns, rest=None if matched.complete else matched.unplaced(), steering=unnamed(matched.stars))
    shared = () if matched.complete else origins_of([item], scope, "transformation")
    return Relation(columns, through(matched.stars, "transformation"), matched.rest, shared)


def _spread_name(template: str, selector: exp.Expr, name: str) -> str:
    match = re.search(selector.name, name) if selector.this.is_string else None
    groups = (name, *(match.groups("") if match else ()))
    return re.sub(r"\\(\d)", lambda digit: "".join(groups[int(digit[1]) :][:1]), template)


def _implied_name(item: exp.Expr, column: Column, scope: Scope) -> str:
    inner = item.unnest()
    if scope.context.dialect.casts_keep_names:
        while isinstance(inner, exp.Cast):
            inner = inner.this.unnest()
    if isinstance(inner, (exp.Column, exp.Identifier, exp.Dot, exp.DynamicIdentifier)) and not isinstance(
        inner.expression, exp.Func
    ):
        return column.name or inner.name
    return ""


def _made_up_name(item: exp.Expr, position: int, count: int, scope: Scope) -> str:
    dialect = scope.context.dialect
    if dialect.unnamed_column is None:
        return item.sql(dialect.parser, comments=False)
    while isinstance(item, (exp.Window, exp.Filter, exp.WithinGroup, exp.Cast, exp.Paren)):
        item = item.this
    call = re.match(r"(\w+)(?:\(| WHEN )", item.sql(dialect.parser, comments=False))
    function = call[1].lower() if call else "?column?"
    return dialect.unnamed_column.format(position=position, count=count, function=function)
