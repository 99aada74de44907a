"""Writes a generated project as the files that dbt reads."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb
import yaml

from benchmarks.binder import create_table_sql
from benchmarks.project import DATABASE, LOADER, PROJECT, SOURCE_SCHEMA, TEAMS, Model, Project, team_owner

SHARED_PROPERTIES_PATH = "models/_project.yml"


def write_project(project: Project, folder: Path) -> None:
    """Write the project, its profile, and a database with its empty sources, ready for `dbt build`."""
    database = folder.resolve() / f"{DATABASE}.duckdb"
    settings = {"name": PROJECT, "profile": PROJECT, "flags": {"send_anonymous_usage_stats": False}}
    write_yaml(folder / "dbt_project.yml", settings)
    output = {"type": "duckdb", "path": str(database), "threads": 2}
    write_yaml(folder / "profiles.yml", {PROJECT: {"target": "dev", "outputs": {"dev": output}}})
    write_yaml(folder / SHARED_PROPERTIES_PATH, _shared_properties(project))
    properties = defaultdict(list)
    for model in project.models:
        write_text(folder / "models" / model.path, model.code + "\n")
        properties[model.properties_path].append(_model_properties(model))
    for path, models in properties.items():
        write_yaml(folder / path, {"models": models})
    ddl = source_ddl(project)
    write_text(folder / "sources.sql", ddl)
    with duckdb.connect(database) as connection:
        connection.execute(ddl)


def source_ddl(project: Project) -> str:
    tables = [create_table_sql(source.relation, source.columns) for source in project.sources]
    return ";\n".join([f"create schema if not exists {SOURCE_SCHEMA}", *tables, ""])


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_yaml(path: Path, document: object) -> None:
    write_text(path, yaml.safe_dump(document, sort_keys=False))


def _model_properties(model: Model) -> dict[str, Any]:
    columns = [{"name": model.columns[0].name, "data_tests": model.key_tests}] if model.key_tests else []
    return {"name": model.name, "config": model.config, "columns": columns}


def _shared_properties(project: Project) -> dict[str, Any]:
    tables = [{"name": source.name} for source in project.sources]
    return {
        "sources": [{"name": SOURCE_SCHEMA, "loader": LOADER, "tables": tables}],
        "groups": [{"name": team, "owner": team_owner(team)} for team in TEAMS],
        "exposures": [
            {
                "name": exposure.name,
                "type": exposure.type,
                "maturity": exposure.maturity,
                "owner": team_owner(exposure.team),
                "depends_on": [parent.call for parent in exposure.parents],
            }
            for exposure in project.exposures
        ],
    }
