"""Looking inside structs and arrays. A field of a table's column counts as that column."""

from __future__ import annotations

from functools import lru_cache

from msgspec.structs import replace
from sqlglot import exp
from sqlglot.errors import SqlglotError

from datalineage.sql.dialects import Dialect
from datalineage.sql.relations import Column, Relation, merge, steering_only, through


@lru_cache(maxsize=1024)
def _parse_type(text: str, parser: str) -> exp.DataType | None:
    try:
        return exp.DataType.build(text, dialect=parser)
    except (SqlglotError, ValueError):
        return None


def type_of(column: Column, dialect: Dialect) -> exp.DataType | None:
    declared = column.data_type
    return _parse_type(declared, dialect.parser) if isinstance(declared, str) else declared


def fields_of(column: Column, dialect: Dialect) -> Relation | None:
    if column.fields is not None:
        # What chose the struct, such as the ORDER BY of `array_agg`, also chose each of its fields.
        everywhere = merge(*(field.origins for field in column.fields.columns))
        chosen_by = tuple(origin for origin in steering_only(column.origins) if origin not in everywhere)
        if not chosen_by:
            return column.fields
        fields = [replace(field, origins=merge(field.origins, chosen_by)) for field in column.fields.columns]
        return column.fields.with_columns(fields, column.fields.stars)
    data_type = type_of(column, dialect)
    if data_type is None or data_type.this is not exp.DType.STRUCT or not data_type.expressions:
        return None
    origins = through(column.origins, "transformation")
    return Relation([Column(part.name, origins, data_type=part.args.get("kind")) for part in data_type.expressions])


def spread(column: Column, dialect: Dialect) -> Relation:
    """`column.*`"""
    return fields_of(column, dialect) or Relation(rest=through(column.origins, "transformation"))


def element_of(column: Column, dialect: Dialect, name: str = "") -> Column:
    data_type = type_of(column, dialect)
    inner = (
        data_type.expressions[0] if data_type and data_type.this is exp.DType.ARRAY and data_type.expressions else None
    )
    return Column(name, through(column.origins, "transformation"), fields=column.fields, data_type=inner)


def is_scalar(column: Column, dialect: Dialect) -> bool:
    data_type = type_of(column, dialect)
    return data_type is not None and data_type.this is not exp.DType.STRUCT


def is_map(column: Column, dialect: Dialect) -> bool:
    data_type = type_of(column, dialect)
    return data_type is not None and data_type.this is exp.DType.MAP
