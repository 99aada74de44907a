"""One identity per table, however it is written."""

from __future__ import annotations

import re

Parts = tuple[str, ...]

_DEFAULT_CATALOGS = ("spark_catalog", "hive_metastore")
_ENVIRONMENT = "(?:dev|development|prod|production|ci|qa|uat)"
_ENVIRONMENT_AFFIX = re.compile(rf"^{_ENVIRONMENT}_+|_+{_ENVIRONMENT}$")


def is_file(name: str) -> bool:
    return "/" in name or name.startswith("@")


def normal_parts(name: str) -> Parts:
    if is_file(name):
        return (re.sub(r"^file:/+", "file:///", re.sub(r"^s3[an]://", "s3://", name)).rstrip("/"),)
    parts = tuple(name.lower().split("."))
    return parts[1:] if len(parts) == 3 and parts[0] in _DEFAULT_CATALOGS else parts


def stem(name: str) -> str:
    """What is left of a table's name whatever the environment."""
    return _ENVIRONMENT_AFFIX.sub("", normal_parts(name)[-1])


class TableIndex:
    """Where several nodes have one relation, the first added stands for it."""

    def __init__(self) -> None:
        self._by_last_name: dict[str, dict[Parts, str]] = {}

    def add(self, relation: str, node_id: str) -> None:
        parts = normal_parts(relation)
        self._by_last_name.setdefault(parts[-1], {}).setdefault(parts, node_id)

    def exactly(self, name: str) -> str | None:
        parts = normal_parts(name)
        return self._by_last_name.get(parts[-1], {}).get(parts)

    def candidates(self, name: str) -> list[str]:
        """The one table of this very name, or else all that agree with it as far as both names go."""
        parts = normal_parts(name)
        namesakes = self._by_last_name.get(parts[-1], {})
        if parts in namesakes:
            return [namesakes[parts]]
        return [node_id for known, node_id in namesakes.items() if known[-len(parts) :] == parts[-len(known) :]]
