"""Small dbt artifacts, written without dbt. integration_tests/ holds the reader to real ones."""

import json
import re
from textwrap import dedent

from datalineage import LineageClient, SchemaChange

_CALL = re.compile(r"\{\{ (ref|source)\((?:'raw', )?'(\w+)'\) \}\}")
_NOT_COMPILED = re.compile(r"\{% if is_incremental\(\) %\}.*?\{% endif %\}|\{\{ config\(.*?\) \}\}", re.DOTALL)
_SECTIONS = {
    "source": "sources",
    "exposure": "exposures",
    "metric": "metrics",
    "semantic_model": "semantic_models",
    "unit_test": "unit_tests",
}


class Artifacts:
    """Has the source `raw.users (id, name, email)` from the start. In SQL, `@x` is short for `{{ ref('x') }}`."""

    def __init__(self, folder, name="p", adapter="duckdb"):
        self.folder, self.name = folder / name, name
        self.client = LineageClient(store=folder / "store")
        version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
        metadata = {"dbt_schema_version": version, "project_name": name, "adapter_type": adapter}
        self.manifest = {"metadata": metadata, "nodes": {}, "macros": {}}
        self.catalog = {"nodes": {}, "sources": {}}
        self.source("users", "id name email")

    def add(self, kind, name, parents=(), **fields):
        unique_id = f"{kind}.{self.name}.{'raw.' if kind == 'source' else ''}{name}"
        node = {
            "unique_id": unique_id,
            "name": name,
            "resource_type": kind,
            "package_name": self.name,
            "original_file_path": f"models/{name}.sql",
            "depends_on": {"nodes": [self.id_of(parent) for parent in parents], "macros": fields.pop("macros", [])},
        } | fields
        self.manifest.setdefault(_SECTIONS.get(kind, "nodes"), {})[unique_id] = node
        return node

    def id_of(self, name):
        return (
            f"source.{self.name}.{name}"
            if name.startswith("raw.")
            else name
            if "." in name
            else f"model.{self.name}.{name}"
        )

    def source(self, name, columns=None, schema="raw", **fields):
        node = self.add("source", name, database="db", schema=schema, identifier=name, source_name="raw", **fields)
        node["relation_name"] = f"db.{schema}.{name}"
        self.catalog["sources"].pop(node["unique_id"], None)
        if columns:
            listed = {c: {"name": c, "index": n, "type": "int"} for n, c in enumerate(columns.split())}
            self.catalog["sources"][node["unique_id"]] = {"columns": listed}

    def model(self, name, sql, kind="model", compiled=True, fields=None, **config):
        raw = re.sub(r"@raw\.(\w+)", r"{{ source('raw', '\1') }}", dedent(sql).strip())
        raw = re.sub(r"@(\w+)", r"{{ ref('\1') }}", raw)
        parents = dict.fromkeys(f"raw.{table}" if call == "source" else table for call, table in _CALL.findall(raw))
        relation = f"db.{self.name}.{name}"
        if compiled is True:
            compiled = _CALL.sub(
                lambda m: f"db.{'raw' if m[1] == 'source' else self.name}.{m[2]}", _NOT_COMPILED.sub("", raw)
            )
            compiled = compiled.replace("{{ this }}", relation)
        details = {"database": "db", "schema": self.name, "alias": name, "relation_name": relation, "language": "sql"}
        code = {"raw_code": raw, "compiled_code": compiled or None, "config": {"materialized": "table"} | config}
        return self.add(kind, name, parents, **details | code | (fields or {}))

    def macro(self, name, sql):
        self.manifest["macros"][f"macro.{self.name}.{name}"] = {"package_name": self.name, "macro_sql": sql}
        return {"macros": [f"macro.{self.name}.{name}"]}

    def write(self):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "manifest.json").write_text(json.dumps(self.manifest))
        (self.folder / "catalog.json").write_text(json.dumps(self.catalog))
        return f"dbt://{self.folder}"

    def discover(self):
        return self.client.discover([self.write()], compile=False)

    def impact(self, table="raw.users", **change):
        self.discover()
        return self.client.analyze_impact(
            SchemaChange(table, **{f"column_{key}": value for key, value in change.items()})
        )

    def verdicts(self, table="raw.users", **change):
        return verdicts_of(self.impact(table, **change))

    def dag(self, folder="dags", **tasks):
        """Discovers an Airflow DAG `d` with one SQL task for each keyword."""
        lines = [f"    SQLExecuteQueryOperator(task_id={name!r}, sql={sql!r})" for name, sql in tasks.items()]
        header = [
            "from airflow import DAG",
            "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator",
            "with DAG('d', default_args={'owner': 'ops'}):",
        ]
        path = self.folder.with_name(folder)
        path.mkdir(exist_ok=True)
        (path / "d.py").write_text("\n".join(header + lines))
        return self.client.discover([f"airflow://{path}"], dialect="duckdb")


def verdicts_of(impact):
    return {node.name: node.verdict for node in (*impact.nodes, *impact.tests)}
