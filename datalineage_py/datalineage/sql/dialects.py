"""How each warehouse binds names. Everything else about a dialect is sqlglot's business."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from datalineage.errors import LineageError


@dataclass(frozen=True)
class Dialect:
    parser: str
    # What an unquoted name folds to where quoted names are exact; `none` where even those ignore case.
    folding: Literal["none", "upper", "lower", "exact"] = "none"
    # Whether the select list and WHERE see the select list's aliases, and if so before or after columns.
    aliases: Literal["never", "after", "before"] = "after"
    groups_by_alias_first: bool = False
    binds_unused_ctes: bool = True
    recursion_needs_keyword: bool = True
    using_columns_first: bool = True
    short_alias_lists: bool = False  # `t(a)` may name only the first columns of `t`
    whole_rows: bool = False  # a table's alias is also a value
    paths_in_from: bool = False  # `from t, t.items`
    unnest_spreads_structs: bool = False
    casts_keep_names: bool = False
    unnamed_column: str | None = None  # None: the expression's own text
    lambdas: bool = True  # otherwise `a -> b` reads JSON
    date_parts_are_text: bool = False  # and so a column can supply one


_POSTGRES = Dialect(
    "postgres",
    folding="lower",
    aliases="never",
    short_alias_lists=True,
    whole_rows=True,
    casts_keep_names=True,
    unnamed_column="{function}",
    lambdas=False,
    date_parts_are_text=True,
)
_SPARK = Dialect("spark", casts_keep_names=True, date_parts_are_text=True)
_TRINO = Dialect(
    "trino", aliases="never", unnest_spreads_structs=True, unnamed_column="_col{position}", date_parts_are_text=True
)
_TSQL = Dialect("tsql", aliases="never", recursion_needs_keyword=False, unnamed_column="_col{position}")

_DIALECTS = {
    "athena": _TRINO,
    "bigquery": Dialect(
        "bigquery",
        aliases="never",
        groups_by_alias_first=True,
        whole_rows=True,
        paths_in_from=True,
        unnest_spreads_structs=True,
        unnamed_column="f{count}_",
    ),
    "clickhouse": Dialect(
        "clickhouse", folding="exact", aliases="before", groups_by_alias_first=True, using_columns_first=False
    ),
    "databricks": replace(_SPARK, parser="databricks"),
    "duckdb": Dialect(
        "duckdb",
        binds_unused_ctes=False,
        using_columns_first=False,
        short_alias_lists=True,
        whole_rows=True,
        date_parts_are_text=True,
    ),
    "fabric": replace(_TSQL, parser="fabric"),
    "generic": Dialect(""),
    "hive": replace(_SPARK, parser="hive", aliases="never"),
    "mysql": Dialect("mysql", aliases="never", lambdas=False),
    "oracle": Dialect("oracle", folding="upper", aliases="never", recursion_needs_keyword=False),
    "postgres": _POSTGRES,
    "presto": replace(_TRINO, parser="presto"),
    "redshift": replace(
        _POSTGRES,
        parser="redshift",
        folding="none",
        aliases="after",
        whole_rows=False,
        paths_in_from=True,
        date_parts_are_text=False,
    ),
    "snowflake": Dialect("snowflake", folding="upper", recursion_needs_keyword=False),
    "spark": _SPARK,
    "sqlite": Dialect("sqlite", lambdas=False),
    "starrocks": Dialect("starrocks", aliases="never"),
    "teradata": Dialect("teradata"),
    "trino": _TRINO,
    "tsql": _TSQL,
    "vertica": replace(_POSTGRES, folding="none", aliases="after"),
}
# The names that dbt adapters and people use for the same dialects.
_SYNONYMS = {
    "alloydb": "postgres",
    "glue": "spark",
    "motherduck": "duckdb",
    "mssql": "tsql",
    "postgresql": "postgres",
    "sqlserver": "tsql",
    "synapse": "tsql",
    "t-sql": "tsql",
}


def find_dialect(name: str | None) -> Dialect | None:
    name = (name or "generic").lower()
    return _DIALECTS.get(_SYNONYMS.get(name, name))


def dialect_named(name: str | None) -> Dialect:
    dialect = find_dialect(name)
    if dialect is None:
        raise LineageError(f"There is no SQL dialect '{name}'. Choose one of: {', '.join(_DIALECTS)}.")
    return dialect
