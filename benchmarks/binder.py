"""Empty tables in an in-memory DuckDB, and what its binder makes of a query over them."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import duckdb


class Column(NamedTuple):
    name: str
    type: str


Columns = tuple[Column, ...]


class BindError(Exception):
    """The query could not be stored as a table."""


def quote(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def create_table_sql(relation: str, columns: Iterable[Column]) -> str:
    definitions = ", ".join(f"{quote(column.name)} {column.type}" for column in columns)
    return f"create or replace table {relation} ({definitions})"


class Binder:
    def __init__(self) -> None:
        # The SQL comes from other people's projects, so it may reach neither files nor the network.
        self._connection = duckdb.connect(config={"threads": 1, "enable_external_access": False})

    def create_schema(self, database: str, schema: str) -> None:
        self._connection.execute(f"attach if not exists ':memory:' as {quote(database)}")
        self._connection.execute(f"create schema if not exists {quote(database, schema)}")

    def create_table(self, relation: str, columns: Columns) -> None:
        self._connection.execute(create_table_sql(relation, columns))

    def bind(self, query: str) -> Columns:
        """The query's output columns. It is bound, not run."""
        try:
            relation = self._connection.sql(query)
        except duckdb.Error as error:
            raise BindError(str(error).partition("\n")[0]) from error
        names = [name.lower() for name in relation.columns]
        if len(set(names)) < len(names):
            # DuckDB would quietly add a suffix; other warehouses refuse to make the table.
            duplicate = next(name for name in names if names.count(name) > 1)
            raise BindError(f"Duplicate output column {duplicate}")
        return tuple(map(Column, names, map(str, relation.types)))

    def tables_named(self, query: str) -> set[tuple[str, str]]:
        """The (schema, table) pairs that DuckDB's parser finds in the query, in lower case."""
        found: set[tuple[str, str]] = set()

        def collect(node: dict[str, Any]) -> None:
            if node.get("type") == "BASE_TABLE":
                found.add((node["schema_name"].lower(), node["table_name"].lower()))

        [(tree,)] = self._connection.execute("select json_serialize_sql(?)", [query]).fetchall()
        json.loads(tree, object_hook=collect)
        return found
