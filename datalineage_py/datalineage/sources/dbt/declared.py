"""Flows of the resources that name columns in YAML: exposures, tests, unit tests and the semantic layer."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from typing import Any

from datalineage.graph.facts import ANY_COLUMN, Columns, Facts, Finding, Flow, Use, opaque_flow
from datalineage.sources.dbt.describe import meta_of, mistyped
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.words import columns_named, strings_in

ColumnsOf = Callable[[str], Columns]

_BUILT_IN_TESTS = ("not_null", "unique", "accepted_values", "relationships")
_PLAIN_NAME = re.compile(r'\w+|"[^"]+"|`[^`]+`')
_SEMANTIC_REFERENCE = re.compile(r"""(?:Dimension|Entity)\(\s*(?:name\s*=\s*)?['"]([^'"]+)""")


def is_called(name: str, parent: Resource) -> bool:
    names = [parent.unique_id, parent.name, f"{parent.source_name or parent.package_name}.{parent.name}"]
    return name.lower() in map(str.lower, names) or f".{parent.relation}".lower().endswith(f".{name.lower()}")


def referenced(call: str, candidates: list[Resource]) -> Resource | None:
    """Which of them `ref('a')` or `source('a', 'b')` means."""
    names = [name for name in re.findall(r"""['"]([^'"]+)['"]""", call) if not name.isdigit()]
    version = re.search(r"""\bv(?:ersion)?\s*=\s*['"]?([\w.]+)""", call)
    is_source = bool(re.search(r"\bsource\s*\(", call))
    return next(
        (
            candidate
            for candidate in sorted(candidates, key=lambda c: str(c.version) != str(c.latest_version))
            if candidate.name in names[:2]
            and (candidate.source_name in names[:1] if is_source else candidate.source_name is None)
            and (version is None or version[1] == str(candidate.version))
        ),
        None,
    )


def exposure_facts(exposure: Resource, parents: list[Resource], columns_of: ColumnsOf) -> Facts:
    """A parent that `meta.columns` leaves out, or lists wrongly, is read in an unknown way."""
    facts, node_id, file = Facts(), exposure.unique_id, exposure.original_file_path
    declared = meta_of(exposure).get("columns") or {}
    if not isinstance(declared, dict):
        remedy = "Write it as {model_name: [column, ...]}."
        facts.findings.append(mistyped(exposure, "meta.columns is not a mapping.", remedy))
        declared = {}
    for table, listed in declared.items():
        matches = [parent for parent in parents if is_called(table, parent)]
        names = [name.strip() for name in listed.split(",")] if isinstance(listed, str) else listed
        if not matches:
            cause = f"meta.columns lists {table}, which the exposure does not depend on."
            facts.findings.append(mistyped(exposure, cause, "Mend the name, or add it to depends_on."))
        elif not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            cause = f"meta.columns.{table} is not a list of names."
            facts.findings.append(mistyped(exposure, cause, "Write it as [column, ...]."))
            continue
        for parent in matches:
            known = columns_of(parent.unique_id)
            spellings = {name.lower(): name for name in known.names}
            uses = [Use(spellings.get(name.lower(), name), None, "identity") for name in names if name != ANY_COLUMN]
            if uses or not names:
                facts.flows.append(Flow(parent.unique_id, node_id, node_id, uses, file, "declared in meta.columns"))
            if missing := [use.column for use in uses if known.complete and use.column.lower() not in spellings]:
                cause = f"meta.columns lists {', '.join(missing)}, which {parent.name} does not have."
                facts.findings.append(Finding(node_id, "column_not_found", cause, "Mend the name.", file))
            if missing or ANY_COLUMN in names:
                facts.flows.append(opaque_flow(parent.unique_id, node_id, "its meta.columns does not say which", file))
    covered = {flow.parent_id for flow in facts.flows}
    note = "the exposure lists no meta.columns for it"
    facts.flows += [opaque_flow(p.unique_id, node_id, note, file) for p in parents if p.unique_id not in covered]
    return facts


def is_built_in_test(test: Resource) -> bool:
    name = test.test_metadata.name if test.test_metadata else None
    return name in _BUILT_IN_TESTS and f"macro.dbt.test_{name}" in test.depends_on.macros


def built_in_test_flows(test: Resource, parents: list[Resource], columns_of: ColumnsOf) -> list[Flow] | None:
    """Most tests are these four, whose arguments say all. None for a test whose SQL must be read."""
    metadata = test.test_metadata
    if not (metadata and is_built_in_test(test)):
        return None
    arguments = metadata.kwargs
    subject = parents[0] if len(parents) == 1 else referenced(str(arguments.get("model")), parents)
    named = [(subject, arguments.get("column_name"))]
    if metadata.name == "relationships":
        named.append((referenced(str(arguments.get("to")), parents), arguments.get("field")))
    flows = []
    for parent, column in named:
        if parent is None or not _PLAIN_NAME.fullmatch(str(column)) or test.settings.get("where"):
            return None
        name = str(column).strip('"`')
        spelled = next((known for known in columns_of(parent.unique_id).names if known.lower() == name.lower()), name)
        flows.append(
            Flow(
                parent.unique_id,
                test.unique_id,
                test.unique_id,
                [Use(spelled, None, "filter")],
                test.original_file_path,
            )
        )
    return flows


def unit_test_flows(test: Resource, model: Resource, inputs: list[Resource], columns_of: ColumnsOf) -> list[Flow]:
    """dbt refuses a fixture with a column that its table lacks."""
    fixtures = [(model, test.expect or {})]
    for given in test.given or []:
        call = str(given.get("input"))
        if table := model if call.strip() == "this" else referenced(call, inputs):
            fixtures.append((table, given))
    flows = []
    for table, fixture in fixtures:
        rows = fixture.get("rows") or []
        if isinstance(rows, list):
            names = list(dict.fromkeys(name for row in rows for name in row))
        elif fixture.get("format") == "csv":
            names = [name.strip() for name in next(csv.reader(rows.strip().splitlines()), [])]
        else:
            names = columns_named(rows, columns_of(table.unique_id))
        uses = [Use(name, None, "mention") for name in names]
        flows.append(
            Flow(table.unique_id, test.unique_id, test.unique_id, uses, test.original_file_path, "in a fixture")
        )
    return flows


def semantic_model_facts(semantic: Resource, parents: list[Resource], columns_of: ColumnsOf) -> Facts:
    """Its entities, dimensions and measures count as its columns."""
    node_id = semantic.unique_id
    elements = [*(semantic.entities or []), *(semantic.dimensions or []), *(semantic.measures or [])]
    facts = Facts(columns=[Columns(node_id, list(dict.fromkeys(element["name"] for element in elements)))])
    for parent in parents:
        uses = [
            Use(
                column,
                element["name"],
                "aggregation" if element.get("agg") else "transformation" if element.get("expr") else "identity",
            )
            for element in elements
            for column in columns_named(str(element.get("expr") or element["name"]), columns_of(parent.unique_id))
        ]
        facts.flows.append(Flow(parent.unique_id, node_id, node_id, uses, semantic.original_file_path))
    return facts


def metric_flows(metric: Resource, resources: dict[str, Resource], columns_of: ColumnsOf) -> list[Flow]:
    """For metrics and saved queries, which go through a semantic model unless an expression names a column itself."""
    node_id, file = metric.unique_id, metric.original_file_path
    definition = [metric.type_params, metric.filter, metric.query_params]
    texts = list(strings_in(definition))
    references = {part for text in texts for path in _SEMANTIC_REFERENCE.findall(text) for part in path.split("__")}
    expression = (metric.type_params or {}).get("expr") if metric.type == "simple" else None
    own_sql = [expression, *(re.sub(r"\{\{.*?\}\}|'[^']*'", " ", sql) for sql in _filters(definition))]
    flows = []
    above = [resources[parent] for parent in metric.depends_on.nodes if parent in resources]
    for parent in above:
        if parent.resource_type != "semantic_model":
            flows.append(
                Flow(parent.unique_id, node_id, node_id, [Use(ANY_COLUMN, None, "aggregation", "position")], file)
            )
            above += [resources[p] for p in parent.depends_on.nodes if p in resources and resources[p] not in above]
    for semantic in (parent for parent in above if parent.resource_type == "semantic_model"):
        measures = [measure for measure in semantic.measures or [] if measure["name"] in texts]
        times = [m.get("agg_time_dimension") or (semantic.defaults or {}).get("agg_time_dimension") for m in measures]
        elements = [*(semantic.dimensions or []), *(semantic.entities or [])]
        uses = [Use(measure["name"], None, "aggregation", "position") for measure in measures]
        uses += [Use(e["name"], None, "filter", "position") for e in elements if e["name"] in (*references, *times)]
        flows.append(Flow(semantic.unique_id, node_id, node_id, uses, file))
        for model_id in semantic.depends_on.nodes:
            if named := columns_named(own_sql, columns_of(model_id)):
                flows.append(Flow(model_id, node_id, node_id, [Use(name, None, "filter") for name in named], file))
    # A filter may also reach another semantic model's dimension through an entity.
    for other in resources.values() if references else ():
        if other.resource_type == "semantic_model" and other not in above:
            joined = any(entity["name"] in references for entity in other.entities or [])
            if uses := [
                Use(d["name"], None, "filter", "position")
                for d in other.dimensions or []
                if joined and d["name"] in references
            ]:
                flows.append(Flow(other.unique_id, node_id, node_id, uses, file))
    return flows


def _filters(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [value["where_sql_template"]] if "where_sql_template" in value else _filters(list(value.values()))
    return [sql for item in value for sql in _filters(item)] if isinstance(value, list) else []
