"""SQL that runs beside a resource. The manifest holds it unrendered."""

from __future__ import annotations

from datalineage.graph.facts import Columns, Facts
from datalineage.sources.dbt.code import HOOKS
from datalineage.sources.dbt.compiled import without_outputs
from datalineage.sources.dbt.hidden import guessed_facts
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.rendering import render
from datalineage.sources.dbt.tables import ProjectTables
from datalineage.sources.dbt.words import strings_in
from datalineage.sources.sql_facts import facts_of
from datalineage.sql.results import Catalog


def hook_facts(
    resource: Resource, tables: ProjectTables, inputs: list[Columns], catalog: Catalog, seen: Facts
) -> Facts:
    """Plain hooks are resolved. Of the others, with the macros that they call, any word could be a column."""
    facts, node_id = Facts(), resource.unique_id
    hooks = [(hook, entry["sql"]) for hook in HOOKS for entry in resource.settings.get(hook) or []]
    hooks += [("sql_header", code) for code in strings_in(resource.settings.get("sql_header"))]
    hooks += [("hook", resource.raw_code or "")] if resource.resource_type == "operation" else []
    for hook, code in hooks:
        note, sql = f"in its {hook}", render(code, resource, tables.parents(resource))
        if sql is None:
            texts = [code, tables.macros.text_called_in(code, resource)]
            facts.extend(guessed_facts(resource, tables, texts, inputs, seen.flows, note))
            continue
        from datalineage.sql.script import resolve

        found = facts_of(resolve(sql, tables.dialect, catalog), node_id, resource.original_file_path, lambda *_: None)
        found.columns = []
        for flow in found.flows:
            flow.note = note
            if flow.child_id == node_id:  # what a hook selects is no column of the model
                flow.uses = without_outputs(flow.uses)
        facts.extend(found)
    return facts
