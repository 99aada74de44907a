"""SQL from code whose only Jinja names tables, which needs no dbt."""

from __future__ import annotations

import re

from datalineage.sources.dbt.declared import referenced
from datalineage.sources.dbt.jinja import WITHOUT_OUTPUT
from datalineage.sources.dbt.manifest import Manifest, Resource
from datalineage.sources.dbt.tables import ProjectTables

EPHEMERAL_PREFIX = "__dbt__cte__"
_RELATION = re.compile(
    r"""\{\{\s*(this|(?:ref|source)\s*\((?:[\s,]|'[^']*'|"[^"]*"|v(?:ersion)?\s*=\s*\d*)*\))\s*\}\}"""
)
_INCREMENTAL = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}(.*?)(?:\{%-?\s*else\s*-?%\}(.*?))?\{%-?\s*endif\s*-?%\}", re.DOTALL
)


def render(code: str, resource: Resource, parents: list[Resource]) -> str | None:
    """Line for line. None if the code has any other Jinja."""

    def relation_of(call: re.Match[str]) -> str:
        table = resource if call[1] == "this" else referenced(call[1], parents)
        name = EPHEMERAL_PREFIX + table.name if table and table.is_ephemeral else table and table.relation_name
        return name + _line_breaks(call) if name else call[0]

    sql = _RELATION.sub(relation_of, WITHOUT_OUTPUT.sub(_line_breaks, code))
    return None if re.search(r"\{[{%#]|[}%#]\}", sql) else sql


def render_both_arms(resource: Resource, parents: list[Resource]) -> list[str]:
    """The SQL of a first run and of an incremental one, if the code has no other Jinja."""

    def arm(is_incremental: bool) -> str | None:
        def kept(block: re.Match[str]) -> str:
            start, end = block.span(1 if is_incremental else 2) if block[2] or is_incremental else (block.start(),) * 2
            before, after = code[block.start() : start], code[end : block.end()]
            return "\n" * before.count("\n") + f" {code[start:end]} " + "\n" * after.count("\n")

        return render(_INCREMENTAL.sub(kept, code), resource, parents)

    code = resource.raw_code or ""
    arms = [arm(False), arm(True)] if "is_incremental" in code else []
    return [sql for sql in arms if sql] if all(arms) else []


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def render_plain_code(manifest: Manifest, tables: ProjectTables) -> None:
    """Fill in the compiled SQL that is missing, where that is sure to be what dbt would write."""
    if any(key.endswith((".ref", ".source")) for key in manifest.macros):
        return  # the project overrides them
    for resource in tables.resources.values():
        if resource.raw_code and not resource.compiled_code and resource.language == "sql":
            resource.compiled_code = render(resource.raw_code, resource, tables.parents(resource))
