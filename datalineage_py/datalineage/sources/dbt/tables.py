"""What is known of a dbt table's columns without reading its SQL."""

from __future__ import annotations

import csv
from pathlib import Path

from datalineage.graph.facts import Columns
from datalineage.sources.dbt.manifest import CatalogTable, Resource

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def listed_columns(resource: Resource, catalog: CatalogTable | None, package_root: Path | None) -> Columns:
    """From a seed's own file, else the catalog, else the YAML, which may leave some out."""
    node_id, settings = resource.unique_id, resource.settings
    if resource.resource_type == "seed" and (package_root or not catalog):
        file = Path(package_root or resource.root_path or "") / (resource.original_file_path or "")
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
                return Columns(
                    node_id, next(csv.reader(lines, delimiter=settings.get("delimiter") or ","), [])
                )
    if catalog and catalog.columns:
        ordered = sorted(catalog.columns.values(), key=lambda column: column.index)
        # BigQuery's catalog lists the fields of a struct beside it.
        return Columns(node_id, [c.name for c in ordered if c.name.rpartition(".")[0] not in catalog.columns])
    declared = [*(resource.columns or {}), *(settings.get("column_types") or {})]
    names = {name.lower(): name for name in (name.strip('"`') for name in declared) if "." not in name}
    return Columns(
        node_id, list(names.values()), complete=bool((settings.get("contract") or {}).get("enforced"))
    )


def documented(columns: Columns, resource: Resource, catalog: CatalogTable | None) -> Columns:
    """The same columns, with the types and descriptions that the catalog and the YAML give them."""
    spellings = {name.lower(): name for name in columns.names}
    types, descriptions = dict(columns.types), {}
    for declared in (resource.columns or {}).values():
        if name := spellings.get(declared.name.lower()):
            if declared.data_type:
                types[name] = declared.data_type
            if declared.description:
                descriptions[name] = declared.description
    for column in catalog.columns.values() if catalog else ():
        if column.type and (name := spellings.get(column.name.lower())):
            types[name] = column.type
    return Columns(columns.node_id, columns.names, columns.complete, types, descriptions)


def snapshot_columns(resource: Resource) -> list[str]:
    """The columns that dbt adds to a snapshot's query."""
    settings = resource.settings
    names = settings.get("snapshot_meta_column_names") or {}
    deleted = ["dbt_is_deleted"] if settings.get("hard_deletes") == "new_record" else []
    return [names.get(name) or name for name in (*_SNAPSHOT_COLUMNS, *deleted)]
