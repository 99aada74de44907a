"""PIVOT, UNPIVOT and MATCH_RECOGNIZE: each consumes the columns that it names and keeps the others."""

from __future__ import annotations

from itertools import product

from sqlglot import exp

from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.relations import Column, Origins, Relation, excluding, merge, through
from datalineage.sql.scope import Scope
from datalineage.sql.stars import expand_star


def pivot(node: exp.Expr, scope: Scope) -> Relation:
    """`scope` holds the input. `node` is a clause after a table, or DuckDB's statement of the same name."""
    is_statement = node.this is not None
    if node.args.get("unpivot"):
        return _unpivot(node, is_statement, scope)
    aggregates = node.args.get("using") or [] if is_statement else node.expressions
    fields = node.expressions if is_statement else node.args.get("fields") or []
    keys = [field.this if isinstance(field, exp.In) else field for field in fields]
    deciding = origins_of([*keys, *(f.args.get("query") for f in fields)], scope, "aggregation")
    values = [merge(origins_of([aggregate], scope, "aggregation"), deciding) for aggregate in aggregates] or [deciding]

    group = node.args.get("group")
    if group:
        kept = Relation([value_of(key, scope) for key in group.expressions], steering=scope.everything().steering)
    else:
        kept = _without(
            scope.everything(), [c.name for part in (*keys, *aggregates) for c in part.find_all(exp.Column)]
        )
    names = _pivot_names(node, fields, aggregates)
    columns = [Column(name, values[position % len(values)]) for position, name in enumerate(names or [])]
    rest = kept.rest if names is not None else merge(kept.rest or (), *values)
    grouping = merge(kept.steering, through(kept.values(), "group"))
    return Relation([*kept.columns, *columns], kept.stars, rest, grouping)


def _pivot_names(node: exp.Expr, fields: list[exp.Expr], aggregates: list[exp.Expr]) -> list[str] | None:
    """None where the data decides them."""
    listed = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
    if not all(listed) or any(value.find(exp.PivotAny, exp.Query) for values in listed for value in values):
        return None
    if node.args.get("columns"):
        return [name.name for name in node.args["columns"]]
    suffixes = [[a.alias or a.sql()] if a.alias or len(aggregates) > 1 else [] for a in aggregates] or [[]]
    return [
        "_".join([*(value.alias_or_name for value in values), *suffix])
        for values in product(*listed)
        for suffix in suffixes
    ]


def _unpivot(node: exp.Expr, is_statement: bool, scope: Scope) -> Relation:
    if is_statement:
        into = node.args.get("into")
        label = into.name if into else "name"
        targets = [target.name for target in into.expressions] if into else ["value"]
        entries = node.expressions
    else:
        field = node.args["fields"][0]
        label, entries = field.this.name, field.expressions
        targets = [name.name for target in node.expressions for name in _members(target)]

    values: list[Origins] = [() for _ in targets]
    consumed: list[str] = []
    kept = scope.everything()
    for entry in entries:
        if starred := expand_star(entry, scope, value_of):
            values[0] = merge(values[0], through(starred.values(), "transformation"))
            consumed += [column.name for column in starred.columns]
            # Further columns would be stacked too, unless a pattern picks them.
            kept = kept.with_columns(kept.columns, () if entry.find(exp.Star) else kept.stars)
            continue
        for position, member in enumerate(_members(entry.this if entry.alias else entry)[: len(targets)]):
            reference = exp.column(member) if isinstance(member, exp.Identifier) else member
            values[position] = merge(values[position], origins_of([reference], scope, "transformation"))
            consumed += [column.name for column in reference.find_all(exp.Column)]
    kept = _without(kept, consumed)
    made = [Column(name, origins) for name, origins in zip(targets, values, strict=True)]
    values_first = scope.context.dialect.parser in ("bigquery", "tsql", "fabric")
    added = [*made, Column(label)] if values_first else [Column(label), *made]
    return kept.with_columns([*kept.columns, *added], kept.stars)


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _without(relation: Relation, names: list[str]) -> Relation:
    gone = {name.lower() for name in names}
    columns = [column for column in relation.columns if column.name.lower() not in gone]
    return relation.with_columns(columns, excluding(relation.stars, sorted(gone)))


def match_recognize(node: exp.Expr, scope: Scope) -> Relation:
    rows = scope.everything()
    definitions = node.args.get("define") or []
    # A pattern variable qualifies columns as a table's alias does.
    for qualifier in {column.args["table"] for column in node.find_all(exp.Column) if column.table}:
        scope.sources.append(((scope.context.key(qualifier),), rows))
    partitions = node.args.get("partition_by") or []
    steering = merge(
        origins_of([*partitions, node.args.get("order")], scope, "window"), origins_of(definitions, scope, "filter")
    )
    measures = [
        Column(measure.this.alias_or_name, origins_of([measure.this], scope, "aggregation"))
        for measure in node.args.get("measures") or []
    ]
    if node.text("rows").upper().startswith("ALL"):
        return rows.with_columns([*rows.columns, *measures], rows.stars).steered(steering)
    return Relation([*(value_of(key, scope) for key in partitions), *measures], steering=rows.steering).steered(
        steering
    )
