"""All the facts of one resource that has code: a model, a snapshot, a test or an analysis."""

from __future__ import annotations

from msgspec.structs import replace

from datalineage.graph.facts import TABLE_REF, Columns, Edge, Facts, Finding, Flow, Use, opaque_flow
from datalineage.graph.identity import is_file
from datalineage.sources.dbt import unseen
from datalineage.sources.dbt.compiled import catalog_for, compiled_facts, hook_facts
from datalineage.sources.dbt.declared import ColumnsOf
from datalineage.sources.dbt.manifest import Resource, is_ours
from datalineage.sources.dbt.tables import ProjectTables
from datalineage.sources.dbt.words import columns_named

_MAKES_TABLE = ("model", "snapshot")
_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def resolved_facts(resource: Resource, tables: ProjectTables, columns_of: ColumnsOf, offset: int) -> Facts:
    """`offset` is the number of lines in the file before the resource's code."""
    parents, macro_text = tables.parents(resource), tables.macros.text(resource)
    catalog = catalog_for(resource, parents, tables.index, columns_of)
    facts = compiled_facts(resource, tables.dialect, catalog, offset)
    if facts.columns and any(flow.parent_id == resource.unique_id for flow in facts.flows):
        # It reads {{ this }}, whose columns are known only now.
        itself = {resource.unique_id: _own_columns(resource, tables, facts.columns[0])}
        catalog = catalog_for(resource, parents, tables.index, lambda key: itself.get(key) or columns_of(key))
        facts = compiled_facts(resource, tables.dialect, catalog, offset)
    unseen.mark_generated(resource, macro_text, facts.flows)
    inputs = [columns_of(parent.unique_id) for parent in parents]
    own: list[Columns] = []
    beyond_sql: list[Flow] = []
    if resource.resource_type in _MAKES_TABLE:
        own = [_own_columns(resource, tables, facts.columns[0] if facts.columns else None)]
        beyond_sql += unseen.settings_flows(resource, own[0])
        facts.extend(hook_facts(resource, parents, own[0], tables.dialect, catalog))
    read = {flow.parent_id for flow in facts.flows}
    beyond_sql += unseen.jinja_flows(resource, macro_text, inputs + own, facts.flows)
    beyond_sql += [unseen.unread_flow(resource, macro_text, table) for table in inputs if table.node_id not in read]
    for use in (use for flow in beyond_sql for use in flow.uses):
        use.line = use.line and use.line + offset

    flows = facts.flows + beyond_sql + _tested_column(resource, columns_of, facts.flows)
    edges = [
        edge
        for edge in facts.edges
        if edge.parent_id not in (*resource.depends_on.nodes, edge.child_id) and not is_ours(edge.parent_id)
    ]
    hard_coded = [_hard_coded(edge) for edge in edges if edge.kind == "reads" and not is_file(edge.parent_id)]
    return Facts([], edges, [flow for flow in flows if not is_ours(flow.parent_id)], own, facts.findings + hard_coded)


def unreadable_facts(
    resource: Resource, tables: ProjectTables, columns_of: ColumnsOf, earlier: Facts, cause: str
) -> Facts:
    """Every table that it reads, or read when last resolved, is opaque. What was known then is kept as uncertain."""
    node_id, file = resource.unique_id, resource.original_file_path
    code, remedy = ("not_compiled", "Run `dbt compile`, or let `discover` do it, where dbt can reach the warehouse.")
    if resource.language == "python":
        code, cause, remedy = (
            "python_model",
            "it is a Python model",
            "Check its code by hand when one of its inputs changes.",
        )
    facts = Facts(findings=[Finding(node_id, code, f"Its columns are unknown: {cause}.", remedy, file)])
    facts.edges = [
        edge
        for edge in earlier.edges
        if all(end in tables.resources or end.startswith(TABLE_REF) for end in (edge.parent_id, edge.child_id))
    ]
    read = [*(p.unique_id for p in tables.parents(resource)), *(e.parent_id for e in facts.edges if e.kind == "reads")]
    facts.flows = [opaque_flow(table, node_id, cause, file) for table in dict.fromkeys(read)]
    for flow in earlier.flows:
        uses = [replace(use, certain=False) for use in flow.uses if use.binding != "opaque"]
        if uses and flow.parent_id in read and flow.child_id == node_id:
            facts.flows.append(replace(flow, uses=uses, note="as last compiled"))
    facts.flows += _tested_column(resource, columns_of, [])
    if resource.resource_type in _MAKES_TABLE:
        before = replace(earlier.columns[0], complete=False) if earlier.columns else None
        facts.columns = [_own_columns(resource, tables, before)]
        facts.flows += unseen.settings_flows(resource, facts.columns[0])
    return facts


def _own_columns(resource: Resource, tables: ProjectTables, found: Columns | None) -> Columns:
    """Its SQL is the authority. The catalog or the YAML only fills in what `*` over an unknown table hides."""
    base = found if found and found.complete else tables.listed(resource)
    known = {name.lower() for name in base.names}
    more = [*(found.names if found else []), *_snapshot_columns(resource)]
    return tables.documented(resource, replace(base, names=base.names + [n for n in more if n.lower() not in known]))


def _snapshot_columns(resource: Resource) -> list[str]:
    if resource.resource_type != "snapshot":
        return []
    names = resource.settings.get("snapshot_meta_column_names") or {}
    deleted = ["dbt_is_deleted"] if resource.settings.get("hard_deletes") == "new_record" else []
    return [names.get(name) or name for name in (*_SNAPSHOT_COLUMNS, *deleted)]


def _tested_column(test: Resource, columns_of: ColumnsOf, seen: list[Flow]) -> list[Flow]:
    """A test under a column in YAML names it, whatever its SQL does."""
    subject = test.attached_node or (test.depends_on.nodes[-1] if test.depends_on.nodes else None)
    if not (test.column_name and subject) or is_ours(subject):
        return []
    named = {use.column for flow in seen if flow.parent_id == subject for use in flow.uses if use.certain}
    uses = [
        Use(name, None, "mention") for name in columns_named(test.column_name, columns_of(subject)) if name not in named
    ]
    return [Flow(subject, test.unique_id, test.unique_id, uses, test.original_file_path)] if uses else []


def _hard_coded(edge: Edge) -> Finding:
    table = edge.parent_id.removeprefix(TABLE_REF)
    cause = f"It names {table} without ref() or source(), so dbt does not know of the dependency."
    return Finding(edge.child_id, "hard_coded_table", cause, "Use ref() or source().", edge.file, edge.line)
