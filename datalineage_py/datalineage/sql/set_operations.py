"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from msgspec.structs import replace
from sqlglot import exp

from datalineage.graph.facts import ANY_COLUMN
from datalineage.sql.context import line_of
from datalineage.sql.relations import (
    Column,
    Origin,
    Origins,
    Relation,
    any_of,
    either,
    excluding,
    merge,
    through,
    uncertain,
    unnamed,
)
from datalineage.sql.scope import Scope


def combine(node: exp.Expr, left: Relation, right: Relation, scope: Scope) -> Relation:
    if node.args.get("by_name"):
        combined = _by_name(node, left, right, scope)
    else:
        if left.stars or right.stars:
            scope.context.same_width(left.stars, right.stars, line_of(node.expression))
        combined = left if isinstance(node, exp.Except) else by_position(left, right)
    if isinstance(node, exp.Union):
        return combined.steered(through(combined.values(), "group")) if node.args.get("distinct") else combined
    # Every column of both sides decides which rows stay.
    compared = through(merge(left.values(), right.values()), "filter")
    return (left if isinstance(node, exp.Except) else combined).steered(merge(right.steering, compared))


def by_position(left: Relation, right: Relation) -> Relation:
    """The names are the left side's. Values whose position is unknown may land in any column."""
    sure = min(left.placed, right.placed)
    columns = [
        either(first, replace(second, origins=unnamed(second.origins)))
        for first, second in zip(left.columns[:sure], right.columns, strict=False)
    ]
    unplaced = merge(*(unnamed(column.origins) for column in right.columns[sure:]), right.unplaced())
    steering = merge(left.steering, right.steering, unplaced)
    combined = left.with_columns([*columns, *left.columns[sure:]], left.stars)
    combined.steering, combined.leading = steering, left.leading
    return combined


def _by_name(node: exp.Expr, left: Relation, right: Relation, scope: Scope) -> Relation:
    context = scope.context
    context.reserve_outputs(left)
    context.reserve_outputs(right)
    if listed := node.args.get("on"):
        line = line_of(listed[0])
        pairs = [(scope.member(left, name.this, line), scope.member(right, name.this, line)) for name in listed]
        return Relation([either(*pair) for pair in pairs], steering=merge(left.steering, right.steering))

    side, kind = node.text("side").upper(), node.text("kind").upper()
    # BigQuery's plain BY NAME wants the same names on both sides.
    is_strict = context.dialect.parser == "bigquery" and not (side or kind)
    if is_strict:
        context.same_width(left.stars, right.stars, line_of(node.expression))
    columns: dict[str, Column] = {}
    for column in (*left.columns, *(() if side == "LEFT" else right.columns)):
        key = column.name.lower()
        if key in columns:
            continue
        first, second = _namesake(left, column.name), _namesake(right, column.name)
        if first and second and is_strict:
            line = line_of(node.expression)
            columns[key] = either(context.name(first, line), context.name(second, line))
        elif first and second:
            columns[key] = _shared(first, second)
        elif kind != "INNER":
            columns[key] = column
    stars = left.stars if side == "LEFT" else merge(left.stars, right.stars)
    rest = None if left.rest is None and right.rest is None else merge(left.rest or (), right.rest or ())
    merged = list(columns.values())
    return Relation(merged, _stars_by_name(stars, merged), rest, merge(left.steering, right.steering))


def _stars_by_name(stars: Origins, columns: list[Column]) -> Origins:
    """For each table, a star for the names that it may gain, and one for each quorum of the names that it has."""
    present: dict[tuple[str, int], list[str]] = {}
    for column in columns:
        for origin in column.origins:
            if origin.binding == "star":
                present.setdefault((origin.table, origin.quorum), []).append(column.name)
    open_ended = [
        excluding((replace(star, quorum=0),), [column.name for column in columns if star.admits(column.name)])[0]
        for star in stars
        if not star.pinned
    ]
    starred = {star.table for star in stars}
    pinned = [
        Origin(table, ANY_COLUMN, quorum=quorum, pattern=f"(?={any_of(names)})", pinned=True)
        for (table, quorum), names in present.items()
        if table in starred
    ]
    return merge(open_ended, pinned)


def _namesake(relation: Relation, name: str) -> Column | None:
    if known := relation.named(name.lower()):
        return known[0]
    possible = [Origin(star.table, name) for star in relation.stars if not star.listed and star.admits(name)]
    return Column(name, uncertain((*possible, *(relation.rest or ())))) if possible or relation.rest else None


def _shared(first: Column, second: Column) -> Column:
    """The name outlives its loss on one side, and for good if the other side spells it out."""
    column = either(first, second)
    if not all(any(origin.binding == "star" for origin in side.origins) for side in (first, second)):
        return replace(column, origins=unnamed(column.origins, "merged"))
    bearers = len({origin.table for origin in column.origins if origin.binding == "star"})
    return replace(
        column, origins=merge(replace(o, quorum=bearers) if o.binding == "star" else o for o in column.origins)
    )
