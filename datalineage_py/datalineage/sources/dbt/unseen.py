"""What a model needs of columns that its compiled SQL does not show: settings, hooks and Jinja."""

from __future__ import annotations

import re

from datalineage.graph.facts import ANY_COLUMN, Binding, Columns, Flow, Use
from datalineage.sources.dbt.code import COLUMN_SETTINGS
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.words import columns_named, words_in

_BLOCK_TAG = re.compile(r"\{%-?\s*(if|endif)\b(.*?)%\}", re.DOTALL)
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_WITHOUT_COLUMNS = re.compile(
    r"\{#.*?#\}|--[^\n]*|\b(?:ref|source)\s*\([^()]*\)|\{\{-?\s*config\s*\(.*?\)\s*-?\}\}", re.DOTALL
)
_QUERIES_WAREHOUSE = re.compile(r"\b(?:run_query|statement)\s*\(")
_LISTS_COLUMNS = re.compile(r"\bget_columns_in_relation\b")
_SCHEMA_CHANGE: dict[str, Binding] = {"ignore": "keeps", "fail": "fixed"}


def settings_flows(resource: Resource, columns: Columns) -> list[Flow]:
    """What the resource's own configuration demands of its own columns."""
    node_id, settings = resource.unique_id, resource.settings
    yaml_file = (resource.patch_path or "").rpartition("://")[2] or resource.original_file_path
    code = resource.raw_code or ""
    named = {key: settings[key] for key in COLUMN_SETTINGS if settings.get(key)}
    if resource.resource_type == "source":
        named["freshness"] = [
            resource.loaded_at_field,
            resource.loaded_at_query,
            (resource.freshness or {}).get("filter"),
        ]
    flows = []
    for key, value in named.items():
        if isinstance(value, dict) and "field" in value:  # the rest of BigQuery's partition_by is no column
            value = value["field"]
        line = code.count("\n", 0, code.find(key)) + 1 if key in code else None
        if uses := [Use(name, None, "mention", line=line) for name in columns_named(value, columns)]:
            flows.append(
                Flow(
                    node_id,
                    node_id,
                    node_id,
                    uses,
                    resource.original_file_path if line else yaml_file,
                    f"in its {key}",
                )
            )
    if (settings.get("contract") or {}).get("enforced"):
        flows.append(
            Flow(node_id, node_id, node_id, [Use(ANY_COLUMN, None, "contract", "contract")], yaml_file)
        )
    on_schema_change = settings.get("on_schema_change") or "ignore"
    if settings.get("materialized") == "incremental" and on_schema_change in _SCHEMA_CHANGE:
        use = Use(ANY_COLUMN, None, "mention", _SCHEMA_CHANGE[on_schema_change])
        flows.append(
            Flow(
                node_id,
                node_id,
                node_id,
                [use],
                resource.original_file_path,
                f"on_schema_change is {on_schema_change}",
            )
        )
    return flows


def jinja_flows(resource: Resource, macro_text: str, tables: list[Columns], seen: list[Flow]) -> list[Flow]:
    """Uncertain uses for the words of code that ran, or did not run, at compile time."""
    code, node_id = resource.raw_code or "", resource.unique_id
    suspects: list[tuple[str, str]] = []
    if "is_incremental" in code or "is_incremental" in macro_text:
        plain = _WITHOUT_COLUMNS.sub(" ", code)
        hidden = _incremental_branches(plain)
        if "is_incremental" in macro_text:
            hidden += _incremental_branches(macro_text) + _JINJA.findall(plain)
        elif not hidden:  # its value is kept in a variable, so any branch could depend on it
            hidden = [plain]
        calls_macros = any(
            "(" in tag for branch in hidden for tag in re.findall(r"\{\{.*?\}\}", branch, re.DOTALL)
        )
        suspects.append(
            (
                "\n".join(hidden) + (macro_text if calls_macros else ""),
                "in an is_incremental() branch that was not compiled",
            )
        )
    if _QUERIES_WAREHOUSE.search(code) or _QUERIES_WAREHOUSE.search(macro_text):
        plain = _WITHOUT_COLUMNS.sub(" ", code)
        text = plain if _QUERIES_WAREHOUSE.search(code) else "\n".join(_JINJA.findall(plain))
        suspects.append((text, "in Jinja that queries the warehouse"))
    named = (
        {(f.parent_id, u.column.lower()) for f in seen for u in f.uses if u.binding == "name"}
        if suspects
        else set()
    )
    flows = []
    for text, note in suspects:
        for table in tables:
            names = [
                name for name in columns_named(text, table) if (table.node_id, name.lower()) not in named
            ]
            if uses := [
                Use(name, None, "filter", line=_line_of(name, code), certain=False) for name in names
            ]:
                flows.append(Flow(table.node_id, node_id, node_id, uses, resource.original_file_path, note))
    return flows


def mark_generated(resource: Resource, macro_text: str, flows: list[Flow]) -> None:
    """`dbt_utils.star` and its like spell out columns that the code never names."""
    code = resource.raw_code or ""
    if not (_LISTS_COLUMNS.search(code) or _LISTS_COLUMNS.search(macro_text)):
        return
    written = words_in([code, macro_text])
    for flow in flows:
        generated = [
            use
            for use in flow.uses
            if use.binding == "name"
            and use.column.lower() == (use.child_column or "").lower()
            and use.column.lower() not in written
        ]
        for use in generated:
            use.binding = "generated"
        if generated:
            flow.uses.append(Use(ANY_COLUMN, ANY_COLUMN, "star", "generated", generated[0].line))


def _incremental_branches(code: str) -> list[str]:
    """Each `{% if is_incremental() %}` block, with its other arms: either may be the one not compiled."""
    branches, opened = [], []
    for tag in _BLOCK_TAG.finditer(code):
        if tag[1] == "if":
            opened.append(tag)
        elif opened:
            start = opened.pop()
            block = code[start.end() : tag.start()]
            if "is_incremental" in start[2] or re.search(r"\belif\b[^%]*is_incremental", block):
                branches.append(block)
    return branches


def _line_of(name: str, code: str) -> int | None:
    """Its last mention, as the branches in question tend to close a query."""
    position = code.lower().rfind(name.lower())
    return code.count("\n", 0, position) + 1 if position >= 0 else None
