"""Names the tables and files that operators read and write."""

from __future__ import annotations

import re
from typing import NamedTuple

from datalineage.sources.spark.plan import Operator

_SCANS = frozenset({"Scan", "BatchScan", "MicroBatchScan", "ContinuousScan", "HiveTableScan"})
_LOGICAL_SCANS = frozenset({"LogicalRelation", "HiveTableRelation", "LogicalRDD", "DataSourceV2Relation"})
_WRITE = re.compile(
    r"InsertInto|SaveInto|SaveAs|TableAsSelect|AppendData|OverwriteByExpression|OverwritePartitions"
    r"|ReplaceData|WriteDelta|WriteToDataSource|MergeInto|UpdateCommand|DeleteCommand|DeleteFromTable"
)

_QUOTED_TABLE = re.compile(r"(?:^|, |\[)((?:`[^`]+`\.){1,2}`[^`]+`)(?=,|$)")
_SCANNED_TABLE = re.compile(r"(?:Scan \w+|BatchScan) ((?:(?:\w+|`[^`]+`)\.)+(?:\w+|`[^`]+`))")
_HIVE_TABLE = re.compile(r"\[Database: ?(\w+), TableName: (\w+)")
# A query in place of a name does not match: it may hold literals.
_JDBC_READ = re.compile(r'JDBCRelation\(([\w.$"`]+)\)')
_JDBC_WRITE = re.compile(r'\bdbtable(?:=| -> )([\w.$"`]+)[,\])]', re.IGNORECASE)
_LOCATION = re.compile(r"FileIndex ?(?:\((\d+) paths\))?\[(.*?)(?:\](?:, [A-Z]|$)|(\.\.\.)(?:, [A-Z]|$))")
_WRITTEN_PATH = re.compile(r"(\w+:/.*?), (?:true|false), ")
_PASSWORD_IN_URI = re.compile(r"(?<=://)[^/@:]*:[^@]*@(?=[\w.-]+(?:/|$))")


class Read(NamedTuple):
    datasets: list[str]
    complete: bool  # whether the log names all that the operator reads


class Write(NamedTuple):
    table: str | None
    path: str | None


def read_by(operator: Operator) -> Read | None:
    """None for an operator that reads no stored data."""
    if operator.name not in _SCANS | _LOGICAL_SCANS or "OneRowRelation" in operator.title:
        return None
    if table := _SCANNED_TABLE.fullmatch(operator.title):
        return Read([_unquoted(table[1])], True)
    if location := _LOCATION.search(operator.fields.get("Location", operator.arguments)):
        return _paths(*location.groups())
    table = _JDBC_READ.search(f"{operator.title} {operator.arguments}") or _QUOTED_TABLE.search(operator.arguments)
    return Read([_unquoted(table[1])], True) if table else Read([], False)


def written_by(operator: Operator) -> Write | None:
    """None for an operator that writes nothing."""
    if not _WRITE.search(operator.name):
        return None
    # A command with no physical child leaves its arguments to the logical one of the same name.
    arguments = operator.arguments or "".join(child.arguments for child in operator.children[:1])
    if operator.name == "SaveIntoDataSourceCommand":
        jdbc = _JDBC_WRITE.search(arguments)
        return Write(_unquoted(jdbc[1]) if jdbc else None, None)
    if hive := _HIVE_TABLE.match(arguments):
        return Write(".".join(hive.groups()), None)
    if path := _WRITTEN_PATH.match(arguments):
        table = _QUOTED_TABLE.search(arguments)
        return Write(_unquoted(table[1]) if table else None, _without_password(path[1]))
    table = _QUOTED_TABLE.match(arguments)
    return Write(_unquoted(table[1]) if table else None, None)


def _paths(count: str | None, listing: str, ellipsis: str | None) -> Read:
    """Spark cuts a location in the middle of a path, or after it with `... 2 entries`."""
    entries = listing.split(", ") if listing else []
    whole = entries[:-1] if ellipsis else entries
    paths = [_without_password(entry) for entry in whole if not entry.startswith("...")]
    return Read(paths, len(paths) == int(count or len(entries)) and not ellipsis)


def _unquoted(name: str) -> str:
    return name.replace("`", "").replace('"', "")


def _without_password(uri: str) -> str:
    return _PASSWORD_IN_URI.sub("", uri)
