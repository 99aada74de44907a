"""Find a project's artifacts, bring them up to date, and turn them into facts."""

from __future__ import annotations

from pathlib import Path

from datalineage.errors import LineageError
from datalineage.graph.facts import Edge, Facts, Finding
from datalineage.graph.owners import apply_codeowners
from datalineage.sources.dbt.code import Macros
from datalineage.sources.dbt.compiling import compile_into
from datalineage.sources.dbt.describe import describe, stand_in
from datalineage.sources.dbt.lineage import ProjectLineage
from datalineage.sources.dbt.manifest import Manifest, is_ours, read_catalog, read_manifest
from datalineage.sources.dbt.project import PROJECT_FILE, Project
from datalineage.sources.dbt.runner import Dbt, DbtFailed, find_dbt
from datalineage.sources.dbt.tables import ProjectTables
from datalineage.sources.request import Request
from datalineage.sql.dialects import dialect_named, find_dialect

_FILES_NAMED = 3


def source_id_of(manifest: Manifest) -> str:
    """By name, so that a project and its artifacts are one source wherever they lie."""
    return f"dbt://{manifest.metadata.project_name}"


def read(request: Request) -> tuple[str, Facts]:
    path = request.path
    project = Project(path) if (path / PROJECT_FILE).is_file() else None
    file = path if path.is_file() else (project.target_folder if project else path) / "manifest.json"
    if project and not file.is_file() and (path / "manifest.json").is_file():
        file = path / "manifest.json"
    dbt = Dbt(project, request.dbt, request.work_dir) if project and request.dbt.compile and find_dbt() else None
    notes: list[Finding] = []
    manifest = _current_manifest(file, project, dbt, request, notes)

    source_id = source_id_of(manifest)
    catalog, earlier = read_catalog(file.with_name("catalog.json")), request.stored(source_id)
    dialect = find_dialect(manifest.metadata.adapter_type) or dialect_named(request.dialect)
    roots = {name: package.root for name, package in project.packages.items()} if project else {}
    variables = project.variables() if project else earlier.memo.get("variables", "")

    tables = ProjectTables(manifest, catalog, dialect, roots, variables)
    lineage = ProjectLineage(tables, earlier, {})
    if lineage.uncompiled and dbt and not notes:
        request.progress(f"Compiling {len(lineage.uncompiled)} of the project's nodes with dbt")
        lineage = ProjectLineage(tables, earlier, compile_into(manifest, lineage.uncompiled, dbt))
    if lineage.uncompiled:
        request.progress(
            f"Warning: {len(lineage.uncompiled)} dbt nodes have no compiled SQL, so their columns are unknown"
        )

    facts = declared_facts(manifest)
    if request.repository and project:
        own = [node for node in facts.nodes if node.package_name == manifest.metadata.project_name]
        apply_codeowners(own, request.repository, project.root)
    facts.extend(lineage.facts)
    facts.findings += notes
    facts.signatures, facts.memo = lineage.facts.signatures, lineage.facts.memo | {"variables": variables}
    return source_id, facts


def declared_facts(manifest: Manifest) -> Facts:
    """The nodes and edges that dbt itself knows."""
    facts, resources = Facts(), manifest.resources()
    groups = {group.name: group for group in manifest.groups.values()}
    for resource in resources.values():
        facts.nodes.append(describe(resource, groups, facts.findings))
        facts.edges += [
            Edge(parent_id, resource.unique_id, "reads", "declared", resource.original_file_path or None)
            for parent_id in dict.fromkeys(resource.depends_on.nodes)
            if not is_ours(parent_id)
        ]
    facts.nodes += map(stand_in, sorted({edge.parent_id for edge in facts.edges} - resources.keys()))
    return facts


def _current_manifest(
    file: Path, project: Project | None, dbt: Dbt | None, request: Request, notes: list[Finding]
) -> Manifest:
    if dbt and (request.dbt.target or not file.is_file()):
        request.progress("Parsing the project with dbt")
        return dbt.parse()
    if not file.is_file():
        if project is None:
            raise LineageError(f"{request.path} holds neither {PROJECT_FILE} nor manifest.json.")
        raise LineageError(f"There is no {file}. Run `dbt compile`, or put dbt on the PATH and leave out --no-compile.")
    if project and request.dbt.target:
        raise LineageError("--target needs to run dbt: put it on the PATH, without --no-compile.")
    manifest = read_manifest(file)
    changed = project.changed_since(manifest, file.stat().st_mtime) if project else set()
    if not changed:
        return manifest
    if dbt:
        request.progress("Parsing the project with dbt, as its manifest is older than its files")
        try:
            return _with_sql_of(manifest, dbt.parse(), changed)
        except DbtFailed as error:
            if not error.is_not_set_up:
                raise
    for unique_id in _touched(manifest, changed):
        node = manifest.nodes[unique_id]
        node.compiled_code, node.checksum = None, "changed"
    paths = sorted(path for _, path in changed)
    listed = ", ".join(paths[:_FILES_NAMED]) + (
        f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
    )
    cause = f"The manifest is older than {listed}, and dbt was not run."
    request.progress(f"Warning: {cause}")
    notes.append(Finding(None, "old_manifest", cause, "Run `dbt compile`, then discover again.", blind=True))
    return manifest


def _touched(manifest: Manifest, changed: set[tuple[str, str]]) -> set[str]:
    """The nodes whose own file, or one of whose macros' files, has changed."""
    macros = Macros(manifest, "")
    stale = {key for key, macro in manifest.macros.items() if (macro.package_name, macro.original_file_path) in changed}
    return {
        unique_id
        for unique_id, node in manifest.nodes.items()
        if ((node.package_name, node.original_file_path) in changed and not node.test_metadata)
        or not stale.isdisjoint(macros.used_by(node))
    }


def _with_sql_of(old: Manifest, new: Manifest, changed: set[tuple[str, str]]) -> Manifest:
    """Parsing gives no compiled SQL, but the old manifest's still holds where nothing that made it has changed."""
    same_relations = all(
        node.relation_name == old.nodes[key].relation_name for key, node in new.nodes.items() if key in old.nodes
    )
    if same_relations and not any(path == PROJECT_FILE for _, path in changed):
        touched, macros = _touched(old, changed), Macros(old, "")
        for unique_id, node in new.nodes.items():
            before = old.nodes.get(unique_id)
            if (
                before
                and unique_id not in touched
                and (before.config, before.depends_on.nodes) == (node.config, node.depends_on.nodes)
                and "get_columns_in_relation" not in macros.text(before)
            ):
                node.compiled_code, node.extra_ctes = before.compiled_code, before.extra_ctes
    return new
