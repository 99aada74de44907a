"""Column lineage of a whole project, in dependency order, reusing what has not changed."""

from __future__ import annotations

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from datalineage.errors import LineageError
from datalineage.graph.facts import TABLE_REF, Columns, Edge, Facts, Finding, Use, opaque_flow
from datalineage.graph.identity import TableIndex, is_file
from datalineage.sources.dbt import declared, unseen
from datalineage.sources.dbt.code import Macros, digest
from datalineage.sources.dbt.compiled import catalog_for, compiled_facts, hook_facts
from datalineage.sources.dbt.describe import meta_of
from datalineage.sources.dbt.manifest import CatalogTable, Manifest, Resource, is_ours
from datalineage.sources.dbt.tables import documented, listed_columns, snapshot_columns
from datalineage.sources.dbt.words import columns_named
from datalineage.sql.dialects import Dialect
from datalineage.sql.results import no_columns

# Raise it when the same SQL would now give other facts, so that stored ones are not reused.
_RESOLVER_VERSION = 1
_WITH_CODE = ("model", "snapshot", "test", "analysis", "operation")


class Memo(msgspec.Struct, array_like=True):
    """What a resource's stored facts were made from."""

    code: str
    sql: str
    inputs: dict[str, str]  # a digest of each table's columns


class ProjectLineage:
    def __init__(
        self,
        manifest: Manifest,
        catalog: dict[str, CatalogTable],
        dialect: Dialect,
        package_roots: dict[str, Path],
        project_settings: str,
        earlier: Facts,
    ) -> None:
        self.resources = manifest.resources()
        self.facts = Facts()
        self.uncompiled: list[str] = []
        self._catalog, self._dialect, self._package_roots = catalog, dialect, package_roots
        self._macros = Macros(manifest, project_settings)
        self._earlier, self._memos = _by_resource(earlier), earlier.memo
        self._columns: dict[str, Columns] = {}
        self._digests: dict[str, str] = {}
        self._started: set[str] = set()
        self._index = TableIndex()
        for table in (*manifest.nodes.values(), *manifest.sources.values()):
            if relation := table.relation:
                self._index.add(relation, table.unique_id)

    def resolve(self, cause_of: Callable[[str], str]) -> None:
        """`cause_of` tells why a resource has no compiled SQL."""
        self._cause_of = cause_of
        try:
            order = list(
                TopologicalSorter(
                    {r.unique_id: r.depends_on.nodes for r in self.resources.values()}
                ).static_order()
            )
        except CycleError as error:
            raise LineageError(f"The dbt project has a cycle: {' -> '.join(error.args[1])}.") from error
        for unique_id in order:
            self.columns_of(unique_id)
        self.facts.signatures |= self._macros.checksums

    def columns_of(self, unique_id: str) -> Columns:
        """Resolves the resource first if need be, as for a table that is named without `ref()`."""
        resource = self.resources.get(unique_id)
        if resource is None:
            return no_columns(unique_id)
        if unique_id not in self._started:
            self._started.add(unique_id)
            self._add(resource)
        return self._columns.get(unique_id) or self._listed(resource)

    def _listed(self, resource: Resource) -> Columns:
        catalog = self._catalog.get(resource.unique_id)
        return documented(
            listed_columns(resource, catalog, self._package_roots.get(resource.package_name)),
            resource,
            catalog,
        )

    def _parents(self, resource: Resource) -> list[Resource]:
        return [
            self.resources[parent]
            for parent in dict.fromkeys(resource.depends_on.nodes)
            if parent in self.resources
        ]

    def _add(self, resource: Resource) -> None:
        node_id, kind, parents = resource.unique_id, resource.resource_type, self._parents(resource)
        signature = self._macros.signature(
            resource, meta_of(resource).get("columns") if kind == "exposure" else None
        )
        self.facts.signatures[node_id] = signature
        facts = Facts()
        if kind == "exposure":
            facts = declared.exposure_facts(resource, parents, self.columns_of)
        elif kind == "semantic_model":
            facts = declared.semantic_model_facts(resource, parents, self.columns_of)
        elif kind in ("metric", "saved_query"):
            facts.flows = declared.metric_flows(resource, self.resources, self.columns_of)
        elif kind == "unit_test":
            for model in parents[:1]:
                facts.flows = declared.unit_test_flows(resource, model, self._parents(model), self.columns_of)
        elif kind == "test" and (flows := declared.built_in_test_flows(resource, parents, self.columns_of)):
            facts.flows = flows
        elif kind in _WITH_CODE and resource.raw_code:
            facts = self._from_code(resource, parents, signature)
        elif kind != "function":
            self._columns[node_id] = self._of_plain_table(resource)
            facts = Facts(
                columns=[self._columns[node_id]],
                flows=unseen.settings_flows(resource, self._columns[node_id]),
            )
        self.facts.extend(facts)

    def _of_plain_table(self, resource: Resource) -> Columns:
        """A source that is really one of the project's own tables has that table's columns."""
        original = (
            self._index.exactly(resource.relation or "") if resource.resource_type == "source" else None
        )
        if original and original != resource.unique_id and (columns := self.columns_of(original)).complete:
            return documented(replace(columns, node_id=resource.unique_id), resource, None)
        return self._listed(resource)

    def _from_code(self, resource: Resource, parents: list[Resource], signature: str) -> Facts:
        node_id, offset = resource.unique_id, self._offset(resource)
        relations = [table.relation_name for table in (resource, *parents)]
        code = digest(
            _RESOLVER_VERSION, self._dialect.parser, signature, resource.raw_code, resource.original_file_path, offset,
            resource.settings.get("materialized"), self._macros.surroundings(resource), relations,
        )  # fmt: skip
        sql = digest(resource.compiled_code) if resource.compiled_code else None
        memo = msgspec.json.decode(self._memos[node_id], type=Memo) if node_id in self._memos else None
        if memo and memo.code == code and sql in (None, memo.sql) and self._inputs_hold(memo, resource):
            facts = self._earlier.get(node_id, Facts())
            self.facts.memo[node_id] = self._memos[node_id]
            facts.columns = [
                self._keep_columns(resource, c) if c.node_id == node_id else c for c in facts.columns
            ]
            return facts
        if resource.language == "python":
            remedy = "Nothing: the readers of a Python model's inputs cannot be told apart by column."
            return self._unreadable(resource, parents, "python_model", "it is a Python model", remedy)
        if sql is None:
            self.uncompiled.append(node_id)
            remedy = "Run `dbt compile`, or let `discover` do it, where dbt can reach the warehouse."
            return self._unreadable(resource, parents, "not_compiled", self._cause_of(node_id), remedy)
        facts = self._resolved(resource, parents, offset)
        tables = (
            {flow.parent_id for flow in facts.flows} | {parent.unique_id for parent in parents} | {node_id}
        )
        inputs = {table: self._digest(table, resource) for table in sorted(tables)}
        self.facts.memo[node_id] = msgspec.json.encode(Memo(code, sql, inputs)).decode()
        return facts

    def _inputs_hold(self, memo: Memo, resource: Resource) -> bool:
        return all(self._digest(table, resource) == stored for table, stored in memo.inputs.items())

    def _digest(self, table_id: str, reader: Resource) -> str:
        if table_id == reader.unique_id:
            return digest(self._listed(reader).names)
        if table_id.startswith(TABLE_REF):
            return digest(self._index.candidates(table_id.removeprefix(TABLE_REF)))
        if table_id not in self._digests:
            columns = self.columns_of(table_id)
            nested = {
                name: kind
                for name, kind in columns.types.items()
                if kind[-1:] in ">)]" and kind[-2:-1] not in "0123456789"
            }
            self._digests[table_id] = digest(
                table_id in self.resources, columns.names, columns.complete, nested
            )
        return self._digests[table_id]

    def _offset(self, resource: Resource) -> int:
        """dbt strips a file's leading blank lines, and gives only the inside of a snapshot block."""
        root = self._package_roots.get(resource.package_name)
        file = root / resource.original_file_path if root and resource.original_file_path else None
        if file is None or resource.test_metadata or not file.is_file():
            return 0
        text = file.read_text(encoding="utf-8", errors="replace")
        return text.count("\n", 0, max(text.find((resource.raw_code or "").replace("\r\n", "\n")), 0))

    def _keep_columns(self, resource: Resource, columns: Columns) -> Columns:
        self._columns[resource.unique_id] = documented(
            columns, resource, self._catalog.get(resource.unique_id)
        )
        return self._columns[resource.unique_id]

    def _resolved(self, resource: Resource, parents: list[Resource], offset: int) -> Facts:
        node_id, file, macro_text = (
            resource.unique_id,
            resource.original_file_path,
            self._macros.text(resource),
        )
        catalog = catalog_for(resource, parents, self._index, self.columns_of)
        facts = compiled_facts(resource, self._dialect, catalog, offset)
        unseen.mark_generated(resource, macro_text, facts.flows)
        tables = [self.columns_of(parent.unique_id) for parent in parents]
        extra = Facts()
        if resource.resource_type in ("model", "snapshot"):
            own = self._own_columns(resource, next((c for c in facts.columns if c.node_id == node_id), None))
            facts.columns = [own, *(other for other in facts.columns if other.node_id != node_id)]
            extra.flows = unseen.settings_flows(resource, own)
            facts.extend(hook_facts(resource, parents, own, self._dialect, catalog))
            tables.append(own)
        read = {flow.parent_id for flow in facts.flows}
        extra.flows += unseen.jinja_flows(resource, macro_text, tables, facts.flows)
        for use in (use for flow in extra.flows for use in flow.uses if use.line):
            use.line = (use.line or 0) + offset
        note = "it depends on it, but its compiled SQL does not read it"
        extra.flows += [
            opaque_flow(p.unique_id, node_id, note, file) for p in parents if p.unique_id not in read
        ]
        facts.extend(extra)
        facts.flows = [flow for flow in facts.flows if not self._is_package_table(flow.parent_id)]
        facts.edges = [edge for edge in facts.edges if self._is_undeclared(edge, resource)]
        facts.findings += [
            _hard_coded(edge) for edge in facts.edges if edge.kind == "reads" and not is_file(edge.parent_id)
        ]
        return facts

    def _is_package_table(self, table_id: str) -> bool:
        return not table_id.startswith(TABLE_REF) and is_ours(table_id)

    def _is_undeclared(self, edge: Edge, resource: Resource) -> bool:
        is_declared = edge.parent_id in resource.depends_on.nodes or edge.parent_id == edge.child_id
        return not is_declared and not self._is_package_table(edge.parent_id)

    def _own_columns(self, resource: Resource, found: Columns | None) -> Columns:
        """Its SQL is the authority. The catalog or the YAML only fills in what `*` over an unknown table hides."""
        added = snapshot_columns(resource) if resource.resource_type == "snapshot" else []
        if found and found.complete:
            return self._keep_columns(resource, replace(found, names=found.names + added))
        listed = self._listed(resource)
        known = {name.lower() for name in listed.names}
        more = [name for name in (*(found.names if found else []), *added) if name.lower() not in known]
        return self._keep_columns(resource, replace(listed, names=listed.names + more))

    def _unreadable(
        self, resource: Resource, parents: list[Resource], code: str, cause: str, remedy: str
    ) -> Facts:
        """Every table that it reads, or read when last seen, is opaque."""
        node_id, file = resource.unique_id, resource.original_file_path
        earlier = self._earlier.get(node_id, Facts())
        facts = Facts(findings=[Finding(node_id, code, f"Its columns are unknown: {cause}.", remedy, file)])
        facts.edges = [
            e
            for e in earlier.edges
            if all(end in self.resources or end.startswith(TABLE_REF) for end in (e.parent_id, e.child_id))
        ]
        tables = dict.fromkeys(
            [*(p.unique_id for p in parents), *(e.parent_id for e in facts.edges if e.kind == "reads")]
        )
        facts.flows = [opaque_flow(table, node_id, cause, file) for table in tables]
        for flow in earlier.flows:
            if flow.parent_id in tables and (
                uses := [replace(use, certain=False) for use in flow.uses if use.binding != "opaque"]
            ):
                facts.flows.append(replace(flow, uses=uses, note="as last compiled"))
        if resource.column_name and resource.attached_node in tables:
            named = columns_named(
                resource.column_name, self.columns_of(resource.attached_node or "")
            )
            flow = opaque_flow(resource.attached_node or "", node_id, None, file)
            facts.flows.append(replace(flow, uses=[Use(name, None, "filter") for name in named]))
        if resource.resource_type in ("model", "snapshot"):
            before = next((replace(c, complete=False) for c in earlier.columns if c.node_id == node_id), None)
            facts.columns.append(self._own_columns(resource, before))
            facts.flows += unseen.settings_flows(resource, facts.columns[0])
        return facts


def _hard_coded(edge: Edge) -> Finding:
    cause = f"It names {edge.parent_id.removeprefix(TABLE_REF)} without ref() or source(), so dbt does not know of the dependency."
    return Finding(edge.child_id, "hard_coded_table", cause, "Use ref() or source().", edge.file, edge.line)


def _by_resource(facts: Facts) -> dict[str, Facts]:
    """The stored facts that came from each resource's code."""
    grouped: dict[str, Facts] = {node.node_id: Facts() for node in facts.nodes}
    for flow in facts.flows:
        grouped[flow.via_id].flows.append(flow)
    for edge in facts.edges:
        if edge.evidence == "parsed":
            grouped[edge.parent_id if edge.kind == "writes" else edge.child_id].edges.append(edge)
    for columns in facts.columns:
        grouped.get(columns.node_id, Facts()).columns.append(columns)
    for finding in facts.findings:
        if finding.node_id and finding.code != "invalid_convention":
            grouped[finding.node_id].findings.append(finding)
    return grouped
