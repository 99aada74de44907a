"""A manifest that describes the project as its files are now, or a finding that there is none."""

from __future__ import annotations

from pathlib import Path

from datalineage.errors import LineageError
from datalineage.graph.facts import Finding
from datalineage.sources.dbt.code import Macros
from datalineage.sources.dbt.manifest import Manifest, read_manifest
from datalineage.sources.dbt.project import PROJECT_FILE, Project
from datalineage.sources.dbt.runner import Dbt, DbtFailed
from datalineage.sources.request import Request

_FILES_NAMED = 3


def current_manifest(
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
