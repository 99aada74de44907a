"""The columns that a resource's configuration names or promises."""

from __future__ import annotations

from datalineage.graph.facts import ANY_COLUMN, Binding, Columns, Flow, Use
from datalineage.sources.dbt.code import COLUMN_SETTINGS
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.words import columns_named, words_in

_SCHEMA_CHANGE: dict[str, Binding] = {"ignore": "keeps", "fail": "fixed"}


def settings_flows(resource: Resource, columns: Columns, offset: int = 0) -> list[Flow]:
    """What it demands of its own columns. `offset` is the number of lines in the file before its code."""
    node_id, settings, code = resource.unique_id, resource.settings, resource.raw_code or ""

    def demand(uses: list[Use], file: str | None, note: str | None) -> Flow:
        return Flow(node_id, node_id, node_id, uses, file, note)

    named = {key: settings[key] for key in COLUMN_SETTINGS if settings.get(key)}
    if resource.resource_type == "source":
        freshness = resource.freshness or {}
        named["freshness"] = [resource.loaded_at_field, resource.loaded_at_query, freshness.get("filter")]
    flows = []
    for key, value in named.items():
        if isinstance(value, dict) and "field" in value:  # the rest of BigQuery's partition_by is no column
            value = value["field"]
        line = code.count("\n", 0, code.find(key)) + 1 + offset if key in code else None
        if uses := [Use(name, None, "mention", line=line) for name in columns_named(value, columns)]:
            flows.append(demand(uses, resource.original_file_path if line else resource.yaml_file, f"in its {key}"))
    if (settings.get("contract") or {}).get("enforced"):
        flows.append(demand([Use(ANY_COLUMN, None, "contract", "contract")], resource.yaml_file, None))
    on_schema_change = settings.get("on_schema_change") or "ignore"
    if settings.get("materialized") == "incremental" and on_schema_change in _SCHEMA_CHANGE:
        use = Use(ANY_COLUMN, None, "mention", _SCHEMA_CHANGE[on_schema_change])
        flows.append(demand([use], resource.original_file_path, f"on_schema_change is {on_schema_change}"))
    return flows


def foreign_key_flows(resource: Resource, parents: list[Resource], inputs: list[Columns]) -> list[Flow]:
    """`to` is a call of ref() or, once compiled, a relation. An older key has it all in `expression`."""
    node_id, flows = resource.unique_id, []
    constraints = [
        *(resource.constraints or []),
        *(c for column in (resource.columns or {}).values() for c in column.constraints or []),
    ]
    for key in (constraint for constraint in constraints if constraint.get("type") == "foreign_key"):
        target = words_in([key.get("to"), key.get("expression")])
        for parent, columns in zip(parents, inputs, strict=True):
            if parent.name.lower() in target or (parent.alias or parent.identifier or "").lower() in target:
                uses = [
                    Use(name, None, "mention")
                    for name in columns_named([key.get("to_columns"), key.get("expression")], columns)
                ]
                flows.append(Flow(parent.unique_id, node_id, node_id, uses, resource.yaml_file, "in a foreign key"))
    return flows
