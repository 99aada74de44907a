"""The manifest and catalog that `dbt docs generate` would write for a generated project, without dbt.

They leave out dbt's own macros and doc blocks, and the settings that the project leaves at their defaults.
"""

import hashlib
import json
from datetime import datetime, timezone
from pathlib import Path

from benchmarks.binder import Columns
from benchmarks.engine import Json
from benchmarks.project import (
    DATABASE,
    LOADER,
    MODEL_SCHEMA,
    PROJECT,
    SOURCE_SCHEMA,
    TEAMS,
    Exposure,
    Model,
    Project,
    Source,
    jinja,
    team_owner,
)
from benchmarks.project_files import SHARED_PROPERTIES_PATH, write_text

CONFIG: Json = {"enabled": True, "tags": [], "meta": {}}
NODE_CONFIG: Json = CONFIG | {"alias": None, "schema": None, "database": None, "group": None}
CONTRACT: Json = {"enforced": False, "alias_types": True}
MODEL_CONFIG: Json = NODE_CONFIG | {
    "access": "protected",
    "contract": CONTRACT,
    "incremental_strategy": None,
    "on_schema_change": "ignore",
    "unique_key": None,
    "pre-hook": [],
    "post-hook": [],
}
TEST_QUERIES = {
    "not_null": "select {column}\nfrom {relation}\nwhere {column} is null",
    "unique": (
        "select\n    {column} as unique_field,\n    count(*) as n_records\nfrom {relation}\n"
        "where {column} is not null\ngroup by {column}\nhaving count(*) > 1"
    ),
}


def write_artifacts(project: Project, folder: Path) -> None:
    write_text(folder / "manifest.json", json.dumps(manifest(project)))
    write_text(folder / "catalog.json", json.dumps(catalog(project)))


def manifest(project: Project) -> Json:
    tests = [_test(model, name) for model in project.models for name in model.key_tests]
    nodes = _by_id([*map(_model, project.models), *tests])
    sources = _by_id([_source(source) for source in project.sources])
    exposures = _by_id([_exposure(exposure) for exposure in project.exposures])
    parent_map = {node_id: sorted(node["depends_on"]["nodes"]) for node_id, node in (nodes | exposures).items()}
    parent_map |= {node_id: [] for node_id in sources}
    child_map: dict[str, list[str]] = {node_id: [] for node_id in parent_map}
    for node_id, parents in sorted(parent_map.items()):
        for parent in parents:
            child_map[parent].append(node_id)
    unused = ("macros", "docs", "metrics", "selectors", "disabled", "saved_queries", "semantic_models")
    return {
        "metadata": _metadata("manifest/v12") | {"project_name": PROJECT, "adapter_type": "duckdb"},
        "nodes": nodes,
        "sources": sources,
        "exposures": exposures,
        "groups": _by_id([_group(team) for team in TEAMS]),
        "parent_map": parent_map,
        "child_map": child_map,
        "group_map": {team: [key for key, node in nodes.items() if node["group"] == team] for team in TEAMS},
        **{section: {} for section in (*unused, "unit_tests", "functions")},
    }


def catalog(project: Project) -> Json:
    models = [
        _catalog_entry(model.unique_id, MODEL_SCHEMA, model.alias, model.config["materialized"], model.columns)
        for model in project.models
        if not model.ephemeral
    ]
    sources = [
        _catalog_entry(source.unique_id, SOURCE_SCHEMA, source.name, "table", source.columns)
        for source in project.sources
    ]
    return {
        "metadata": _metadata("catalog/v1"),
        "nodes": _by_id(models),
        "sources": _by_id(sources),
        "errors": None,
    }


def checksum(code: str) -> Json:
    return {"name": "sha256", "checksum": hashlib.sha256(code.encode()).hexdigest()}


def _by_id(entries: list[Json]) -> dict[str, Json]:
    return {entry["unique_id"]: entry for entry in entries}


def _metadata(schema: str) -> Json:
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": "1.11.0",
        "generated_at": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "env": {},
    }


def _catalog_entry(node_id: str, schema: str, name: str, materialized: str, columns: Columns) -> Json:
    type_ = "VIEW" if materialized == "view" else "BASE TABLE"
    return {
        "unique_id": node_id,
        "metadata": {
            "type": type_,
            "database": DATABASE,
            "schema": schema,
            "name": name,
            "comment": None,
            "owner": None,
        },
        "columns": {
            column.name: {"name": column.name, "type": column.type, "index": index, "comment": None}
            for index, column in enumerate(columns, 1)
        },
        "stats": {},
    }


def _resource(resource_type: str, name: str, file: str) -> Json:
    return {
        "unique_id": f"{resource_type}.{PROJECT}.{name}",
        "resource_type": resource_type,
        "name": name,
        "package_name": PROJECT,
        "path": file.removeprefix("models/"),
        "original_file_path": file,
    }


def _described(*fqn: str) -> Json:
    return {"fqn": [PROJECT, *fqn], "description": "", "meta": {}, "tags": [], "unrendered_config": {}}


def _dependencies(parents: list[Source | Model]) -> Json:
    return {
        "refs": [
            {"name": parent.name, "package": None, "version": None} for parent in parents if isinstance(parent, Model)
        ],
        "sources": [[SOURCE_SCHEMA, parent.name] for parent in parents if isinstance(parent, Source)],
        "metrics": [],
        "depends_on": {"macros": [], "nodes": [parent.unique_id for parent in parents]},
    }


def _compiled(raw_code: str, compiled_code: str, extra_ctes: list[Json]) -> Json:
    return {
        "database": DATABASE,
        "language": "sql",
        "raw_code": raw_code,
        "compiled": True,
        "compiled_code": compiled_code,
        "extra_ctes": extra_ctes,
        "extra_ctes_injected": True,
        "contract": CONTRACT | {"checksum": None},
    }


def _render(model: Model) -> str:
    code = model.code
    for parent in model.parents:
        code = code.replace(jinja(parent), parent.relation)
    return code


def _inlined(model: Model) -> dict[str, str]:
    """The CTE of each ephemeral that the model needs, parents first."""
    ctes: dict[str, str] = {}
    for parent in model.parents:
        if isinstance(parent, Model) and parent.ephemeral:
            ctes |= _inlined(parent)
            ctes[parent.unique_id] = f" {parent.relation} as (\n{_render(parent)}\n)"
    return ctes


def _model(model: Model) -> Json:
    code, ctes = _render(model), _inlined(model)
    if ctes:
        injected = ", ".join(ctes.values())
        code = (
            f"with {injected}, {code.removeprefix('with ')}" if code.startswith("with ") else f"with{injected} {code}"
        )
    config = MODEL_CONFIG | model.config
    key = model.columns[0].name
    documented: Json = {
        "name": key,
        "description": "",
        "meta": {},
        "data_type": None,
        "constraints": [],
        "tags": [],
    }
    return {
        **_resource("model", model.name, f"models/{model.path}"),
        **_described(*model.folder.split("/"), model.name),
        **_dependencies(model.parents),
        **_compiled(model.code, code, [{"id": node_id, "sql": sql} for node_id, sql in ctes.items()]),
        "schema": MODEL_SCHEMA,
        "alias": model.alias,
        "relation_name": None if model.ephemeral else model.relation,
        "checksum": checksum(model.code),
        "config": config,
        "unrendered_config": model.config,
        "meta": config["meta"],
        "group": config["group"],
        "access": config["access"],
        "columns": {key: documented} if model.key_tests else {},
        "primary_key": [key] if model.key_tests else [],
        "patch_path": f"{PROJECT}://{model.properties_path}",
        "compiled_path": f"target/compiled/{PROJECT}/models/{model.path}",
        "constraints": [],
        "version": None,
        "latest_version": None,
        "deprecation_date": None,
    }


def _test(model: Model, generic: str) -> Json:
    column = model.columns[0].name
    name = f"{generic}_{model.name}_{column}"
    arguments = {"column_name": column, "model": f"{{{{ get_where_subquery({model.call}) }}}}"}
    metadata = {"kwargs": arguments, "name": generic, "namespace": None}
    # dbt ends a test's id with this hash of its name and its stringified metadata.
    digest = hashlib.md5((name + repr(metadata | {"namespace": "None"})).encode()).hexdigest()
    query = TEST_QUERIES[generic].format(column=column, relation=model.relation)
    return {
        **_resource("test", name, model.properties_path),
        **_described(*model.folder.split("/"), name),
        **_dependencies([model]),
        **_compiled(f"{{{{ test_{generic}(**_dbt_generic_test_kwargs) }}}}", query, []),
        "unique_id": f"test.{PROJECT}.{name}.{digest[-10:]}",
        "path": f"{name}.sql",
        "schema": f"{MODEL_SCHEMA}_dbt_test__audit",
        "alias": name,
        "relation_name": None,
        "checksum": {"name": "none", "checksum": ""},
        "config": NODE_CONFIG
        | {"schema": "dbt_test__audit", "materialized": "test", "severity": "ERROR", "where": None},
        "group": model.config.get("group"),
        "columns": {},
        "column_name": column,
        "attached_node": model.unique_id,
        "file_key_name": f"models.{model.name}",
        "test_metadata": metadata,
    }


def _source(source: Source) -> Json:
    return {
        **_resource("source", source.name, SHARED_PROPERTIES_PATH),
        **_described(SOURCE_SCHEMA, source.name),
        "unique_id": source.unique_id,
        "path": SHARED_PROPERTIES_PATH,
        "database": DATABASE,
        "schema": SOURCE_SCHEMA,
        "identifier": source.name,
        "relation_name": source.relation,
        "source_name": SOURCE_SCHEMA,
        "source_description": "",
        "source_meta": {},
        "loader": LOADER,
        "columns": {},
        "config": CONFIG,
    }


def _exposure(exposure: Exposure) -> Json:
    return {
        **_resource("exposure", exposure.name, SHARED_PROPERTIES_PATH),
        **_described(exposure.name),
        **_dependencies([*exposure.parents]),
        "type": exposure.type,
        "maturity": exposure.maturity,
        "owner": team_owner(exposure.team),
        "label": None,
        "url": None,
        "config": CONFIG,
    }


def _group(team: str) -> Json:
    return _resource("group", team, SHARED_PROPERTIES_PATH) | {
        "owner": team_owner(team),
        "config": {"meta": {}},
    }
