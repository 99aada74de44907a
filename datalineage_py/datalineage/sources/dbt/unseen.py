"""What a model needs of columns that its compiled SQL does not show: settings, hooks and Jinja."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from datalineage.graph.facts import ANY_COLUMN, Binding, Columns, Flow, Use, opaque_flow
from datalineage.sources.dbt.code import COLUMN_SETTINGS
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.words import columns_named, strings_in, words_in

_BLOCK_TAG = re.compile(r"\{%-?\s*(if|endif)\b(.*?)%\}", re.DOTALL)
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_WITHOUT_COLUMNS = re.compile(
    r"\{#.*?#\}|--[^\n]*|\b(?:ref|source)\s*\([^()]*\)|\{\{-?\s*config\s*\(.*?\)\s*-?\}\}", re.DOTALL
)
_QUERIES_WAREHOUSE = re.compile(r"\b(?:run_query|statement)\s*\(")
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
                    node_id, node_id, node_id, uses, resource.original_file_path if line else yaml_file, f"in its {key}"
                )
            )
    if (settings.get("contract") or {}).get("enforced"):
        flows.append(Flow(node_id, node_id, node_id, [Use(ANY_COLUMN, None, "contract", "contract")], yaml_file))
    on_schema_change = settings.get("on_schema_change") or "ignore"
    if settings.get("materialized") == "incremental" and on_schema_change in _SCHEMA_CHANGE:
        use = Use(ANY_COLUMN, None, "mention", _SCHEMA_CHANGE[on_schema_change])
        flows.append(
            Flow(
                node_id, node_id, node_id, [use], resource.original_file_path, f"on_schema_change is {on_schema_change}"
            )
        )
    return flows


def jinja_flows(resource: Resource, macro_text: str, tables: list[Columns], seen: list[Flow]) -> list[Flow]:
    """Uncertain uses for the words of code that ran, or did not run, at compile time."""
    code, node_id = resource.raw_code or "", resource.unique_id
    own, macros = _traits(code), _traits(macro_text)
    if not (own.branches or own.queries or macros.branches or macros.queries):
        return []
    plain = _WITHOUT_COLUMNS.sub(" ", code)
    arguments = _JINJA.findall(plain) + list(
        strings_in(resource.test_metadata.kwargs if resource.test_metadata else None)
    )
    suspects: list[tuple[list[str], str]] = []
    if own.branches or macros.branches:
        # With no block of its own, the answer is kept in a variable, and any branch could depend on it.
        hidden = _incremental_branches(plain) or ([plain] if own.branches else [])
        if any("(" in tag for branch in hidden for tag in _EXPRESSION.findall(branch)):
            hidden.append(macro_text)
        if macros.branches:
            hidden += (_incremental_branches(macro_text) or [macro_text]) + arguments
        suspects.append((hidden, "in an is_incremental() branch that was not compiled"))
    if own.queries or macros.queries:
        suspects.append(([plain] if own.queries else arguments, "in Jinja that queries the warehouse"))
    named = {(flow.parent_id, use.column.lower()) for flow in seen for use in flow.uses if use.binding == "name"}
    flows = []
    for texts, note in suspects:
        for table in tables:
            names = [name for name in columns_named(texts, table) if (table.node_id, name.lower()) not in named]
            if uses := [Use(name, None, "filter", line=_line_of(name, code), certain=False) for name in names]:
                flows.append(Flow(table.node_id, node_id, node_id, uses, resource.original_file_path, note))
    return flows


def unread_flow(resource: Resource, macro_text: str, table: Columns) -> Flow:
    """For a table that the resource depends on, and that its compiled SQL does not read."""
    code, node_id, file = resource.raw_code or "", resource.unique_id, resource.original_file_path
    own, macros = _traits(code), _traits(macro_text)
    only_lists = (own.lists or macros.lists) and not (own.queries or macros.queries or own.branches or macros.branches)
    if not (only_lists and table.complete):
        return opaque_flow(table.node_id, node_id, "it depends on it, but its compiled SQL does not read it", file)
    # Jinja looked at the names of the columns. Those that matter are the ones that it wrote out or asked for.
    if resource.test_metadata:
        suspects = words_in(resource.test_metadata.kwargs).keys() - {"model"} | _quoted_in(macro_text)
    else:
        written = words_in(resource.compiled_code).keys() - words_in(code).keys()
        suspects = written | words_in(_JINJA.findall(code)).keys() | _quoted_in(macro_text)
    uses = [Use(name, None, "mention", certain=False) for name in table.names if name.lower() in suspects]
    uses.append(Use(ANY_COLUMN, None, "mention", "listed", certain=False))
    return Flow(table.node_id, node_id, node_id, uses, file, "a macro lists its columns at compile time")


def mark_generated(resource: Resource, macro_text: str, flows: list[Flow]) -> None:
    """`dbt_utils.star` and its like spell out columns that the code never names."""
    code = resource.raw_code or ""
    if resource.test_metadata or not (_traits(code).lists or _traits(macro_text).lists):
        return
    written = words_in(code).keys()
    in_macros = _words_of(macro_text)
    for flow in flows:
        generated = [
            use
            for use in flow.uses
            if use.binding == "name"
            and use.column.lower() == (use.child_column or "").lower()
            and use.column.lower() not in written
            and use.column.lower() not in in_macros
        ]
        for use in generated:
            use.binding = "generated"
        if generated:
            flow.uses.append(Use(ANY_COLUMN, ANY_COLUMN, "star", "listed", generated[0].line))


class _Traits(NamedTuple):
    branches: bool  # on is_incremental()
    queries: bool  # the warehouse, while it is compiled
    lists: bool  # a table's columns


@lru_cache(maxsize=256)
def _traits(code: str) -> _Traits:
    queries = ("run_query" in code or "statement" in code) and _QUERIES_WAREHOUSE.search(code) is not None
    return _Traits("is_incremental" in code, queries, "get_columns_in_relation" in code)


@lru_cache(maxsize=256)
def _words_of(macro_text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", macro_text.lower()))


@lru_cache(maxsize=256)
def _quoted_in(macro_text: str) -> frozenset[str]:
    """Jinja asks for a column, if at all, in quotes."""
    return frozenset(re.findall(r"""['"](\w+)['"]""", macro_text.lower()))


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
