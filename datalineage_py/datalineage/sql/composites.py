"""Structs, tuples and arrays of them that a query builds, so that each field keeps its own origins."""

from __future__ import annotations

from functools import reduce

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.relations import VALUE_KINDS, Column, Origins, Relation, either, merge, through, unnamed
from datalineage.sql.scope import Scope, whole_row
from datalineage.sql.stars import Evaluate, expand_star

# These return one of their argument's values, or an array of them, so a struct keeps its fields.
_PICKERS = (exp.AnyValue, exp.ArgMax, exp.ArgMin, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead)
_COLLECTORS = (exp.ArrayAgg, exp.ArrayUniqueAgg, exp.List)
_WRAPPERS = (exp.Window, exp.Filter, exp.Order, exp.Limit, exp.IgnoreNulls, exp.RespectNulls, exp.HavingMax)
_PASSING = (*_WRAPPERS, *_PICKERS, *_COLLECTORS)
_CHOICES = (exp.Case, exp.If, exp.Coalesce, exp.Array)


def shaped(node: exp.Expr, origins: Origins, scope: Scope, evaluate: Evaluate) -> Column:
    """The expression whose value comes from `origins`, with fields if it holds a struct."""
    if isinstance(node, exp.Cast):
        return _cast(node, origins, scope, evaluate)
    if isinstance(node, _PASSING):
        return _picked(node, origins, scope, evaluate)
    if isinstance(node, _CHOICES) and node.find(exp.Struct, exp.Select, exp.Tuple):
        return _chosen(node, origins, scope, evaluate)
    if isinstance(node, exp.Tuple) or (isinstance(node, exp.Anonymous) and node.name.lower() == "row"):
        fields = [replace(evaluate(part, scope), name="", key=None) for part in node.expressions]
        return Column("", origins, fields=Relation(fields))
    if isinstance(node, exp.Explode):
        return Column("", origins, fields=evaluate(node.this, scope).fields)
    if isinstance(node, exp.ArraysZip):
        fields = [evaluate(array, scope) for array in node.expressions]
        fields = [Column(f.name or str(n), f.origins, fields=f.fields) for n, f in enumerate(fields)]
        return Column("", origins, fields=Relation(fields), is_array=True)
    return Column("", origins)


def struct(node: exp.Expr, scope: Scope, evaluate: Evaluate) -> Column:
    columns: list[Column] = []
    stars: Origins = ()
    keys: Origins = ()
    for part in node.expressions:
        if spread := expand_star(part, scope, evaluate):
            columns += spread.columns
            stars += spread.stars
        elif isinstance(part, exp.PropertyEQ):
            columns.append(replace(evaluate(part.expression, scope), name=part.name, key=None))
            if not isinstance(part.this, exp.Identifier):
                keys += through(evaluate(part.this, scope).origins, "transformation")
        else:
            columns.append(replace(evaluate(part, scope), name=part.alias_or_name, key=None))
    row = whole_row(Relation(columns, stars))
    # Where the data gives a key, any field may be any of the values.
    return Column("", merge(row.origins, keys)) if keys else row


def _cast(node: exp.Expr, origins: Origins, scope: Scope, evaluate: Evaluate) -> Column:
    """Casting a row to a struct type names its fields by position."""
    target = node.args.get("to")
    if not isinstance(target, exp.DataType):
        return Column("", origins)
    is_array = target.this is exp.DType.ARRAY and bool(target.expressions)
    row = target.expressions[0] if is_array else target
    fields = evaluate(node.this, scope).fields if row.this is exp.DType.STRUCT else None
    if fields is None or len(fields.columns) != len(row.expressions):
        return Column("", origins, data_type=target)
    pairs = zip(row.expressions, fields.columns, strict=True)
    columns = [Column(part.name, unnamed(field.origins), fields=field.fields) for part, field in pairs]
    return Column("", origins, fields=Relation(columns), is_array=is_array)


def _picked(node: exp.Expr, origins: Origins, scope: Scope, evaluate: Evaluate) -> Column:
    inner, is_array = node, False
    while isinstance(inner, (*_PASSING, exp.Distinct)) and (inner.this or inner.expressions):
        is_array = is_array or isinstance(inner, _COLLECTORS)
        inner = inner.this or inner.expressions[0]
    if not isinstance(inner, (exp.Column, exp.Struct, exp.Cast, exp.Tuple)):
        return Column("", origins)
    picked = evaluate(inner, scope)
    if picked.fields is None:
        return Column("", origins)
    # Whatever else the call takes, such as the second argument of `max_by`, decides which struct it is.
    own = {(origin.table, origin.column) for origin in picked.origins}
    others = [o for o in origins if o.kind in VALUE_KINDS and (o.table, o.column) not in own]
    if isinstance(call := node.find(exp.ArgMax, exp.ArgMin), exp.Expr):
        others += through(evaluate(call.expression, scope).origins, "aggregation")
    fields = [replace(field, origins=merge(field.origins, others)) for field in picked.fields.columns]
    shape = picked.fields.with_columns(fields, picked.fields.stars)
    return Column("", origins, fields=shape, is_array=is_array or picked.is_array)


def _chosen(node: exp.Expr, origins: Origins, scope: Scope, evaluate: Evaluate) -> Column:
    """One of several structs, or an array of them."""
    branches = node.args.get("ifs") or ([node] if isinstance(node, exp.If) else [])
    conditions = [branch.this for branch in branches] + ([node.this] if isinstance(node, exp.Case) else [])
    results = [branch.args.get("true") for branch in branches] or [node.this, *node.expressions]
    results += [node.args.get("false"), node.args.get("default")]
    values = [evaluate(result, scope) for result in results if result is not None]
    chosen = reduce(either, values)
    if chosen.fields is None:
        return Column("", origins)
    deciding = through(merge(*(evaluate(test, scope).origins for test in conditions if test)), "transformation")
    fields = [replace(field, origins=merge(field.origins, deciding)) for field in chosen.fields.columns]
    is_array = isinstance(node, exp.Array) or any(value.is_array for value in values)
    return Column("", origins, fields=Relation(fields, chosen.fields.stars), is_array=is_array)
