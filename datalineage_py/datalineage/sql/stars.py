"""`*` in all its forms: qualified, over a struct, with modifiers, and `COLUMNS()`."""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.context import Unsupported, line_of
from datalineage.sql.nested import spread
from datalineage.sql.relations import Column, Relation, excluding, restricted
from datalineage.sql.scope import Scope

Evaluate = Callable[[exp.Expr, Scope], Column]


def expand_star(node: exp.Expr, scope: Scope, evaluate: Evaluate) -> Relation | None:
    """The columns that `node` stands for, or None if it is an ordinary expression."""
    dialect = scope.context.dialect
    if isinstance(node, exp.Star):
        return _modified(scope.everything(), node, scope, evaluate)
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Star):
        qualifier = node.parts[:-1]
        relation = scope.source(qualifier) or spread(scope.path(qualifier, line_of(node)), dialect)
        return _modified(relation, node.this, scope, evaluate)
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
        return _modified(spread(evaluate(node.this, scope), dialect), node.expression, scope, evaluate)
    if isinstance(node, exp.Columns):
        return _selected(node, scope, evaluate)
    if isinstance(node, (exp.Like, exp.ILike, exp.SimilarTo)) and node.this.is_star:
        starred = expand_star(node.this, scope, evaluate)
        return _matching(starred, _condition(node)) if starred else None
    return None


def _modified(relation: Relation, star: exp.Star, scope: Scope, evaluate: Evaluate) -> Relation:
    line = line_of(star)
    stars = tuple(replace(origin, line=line) if origin.line is None else origin for origin in relation.stars)
    if not any(star.args.values()):
        return relation.with_columns(relation.columns, stars)

    edits: dict[int, Column | None] = {}  # by the identity of the column that is edited
    added: list[Column] = []
    touched: list[str] = []

    def edit(reference: exp.Expr, outcome: Callable[[Column], Column | None]) -> None:
        qualified = isinstance(reference, exp.Column) and reference.table
        owner = (
            scope.source(reference.parts[:-1]) if isinstance(reference, exp.Column) and qualified else None
        ) or relation
        identifier = reference.this if isinstance(reference, exp.Column) else reference
        touched.append(identifier.name)
        found = scope.find([owner], identifier, line_of(identifier))
        # An unqualified name stands for every column so called, whatever table it is from.
        namesakes = [other for other in owner.named(found.name.lower()) or [] if other.name == found.name]
        for column in namesakes or [found]:
            result = outcome(scope.context.name(edits.get(id(column)) or column, line_of(identifier)))
            edits[id(column)] = result
            if not namesakes and result is not None:
                added.append(result)

    for excluded in star.args.get("except_") or []:
        if isinstance(excluded, exp.Column) and excluded.table and not scope.source(excluded.parts[:-1]):
            scope.path(excluded.parts, line_of(excluded))  # one field of a struct goes, and the column stays
        else:
            edit(excluded, lambda column: None)
    for item in star.args.get("replace") or []:
        edit(item.args["alias"], _replacement(evaluate(item.this, scope)))
    for item in star.args.get("rename") or []:
        edit(item.this, _renaming(item.alias, scope.context.key(item.args["alias"])))

    columns = [edited for column in relation.columns if (edited := edits.get(id(column), column))]
    result = relation.with_columns(columns + added, excluding(stars, touched))
    pattern = star.args.get("ilike")
    return _matching(result, f"(?={_like(pattern.name)})") if pattern else result


def _replacement(value: Column) -> Callable[[Column], Column]:
    return lambda column: replace(value, name=column.name, key=column.key)


def _renaming(name: str, key: str) -> Callable[[Column], Column]:
    return lambda column: replace(column, name=name, key=key)


def _selected(node: exp.Columns, scope: Scope, evaluate: Evaluate) -> Relation:
    selector = node.this
    if starred := expand_star(selector, scope, evaluate):
        return starred
    if isinstance(selector, exp.Array) and all(item.is_string for item in selector.expressions):
        names = [exp.to_identifier(item.name) for item in selector.expressions]
        return Relation([scope.bare(name, line_of(selector)) for name in names])
    everything = _modified(scope.everything(), exp.Star(), scope, evaluate)
    everything.stars = tuple(replace(star, line=star.line or line_of(node)) for star in everything.stars)
    if selector.is_string:
        return _matching(everything, f"(?=.*?(?i:{selector.name}))")
    if isinstance(selector, exp.Lambda):
        return _matching(everything, _condition(selector.this))
    raise Unsupported("this form of COLUMNS()")


def _condition(node: exp.Expr) -> str:
    """A test of a column's name, as a lookahead."""
    node = node.unnest()
    if isinstance(node, exp.Not):
        return f"(?!{_condition(node.this)})"
    if isinstance(node, (exp.And, exp.Or)):
        joint = "|" if isinstance(node, exp.Or) else ""
        return f"(?:{_condition(node.this)}{joint}{_condition(node.expression)})"
    if isinstance(node, (exp.Like, exp.ILike, exp.SimilarTo, exp.EQ, exp.NEQ)) and node.expression.is_string:
        text = node.expression.name
        if isinstance(node, (exp.Like, exp.ILike)):
            pattern = _like(text)
        else:
            pattern = f"(?i:{text if isinstance(node, exp.SimilarTo) else re.escape(text)})$"
        return f"(?!{pattern})" if node.args.get("negate") or isinstance(node, exp.NEQ) else f"(?={pattern})"
    raise Unsupported("this condition on column names")


def _like(pattern: str) -> str:
    return re.escape(pattern.lower()).replace("%", ".*").replace("_", ".") + "$"


def _matching(relation: Relation, lookahead: str) -> Relation:
    try:
        matches = re.compile(lookahead).match
    except re.error as error:
        raise Unsupported("this regular expression") from error
    columns = [column for column in relation.columns if matches(column.name.lower())]
    return relation.with_columns(columns, restricted(relation.stars, lookahead))
