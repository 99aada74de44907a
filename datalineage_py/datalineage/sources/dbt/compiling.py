"""Getting compiled SQL from dbt for the resources that lack it."""

from __future__ import annotations

import re

from datalineage.sources.dbt.manifest import Manifest, Resource
from datalineage.sources.dbt.runner import Dbt, DbtFailed

# dbt stops at the first resource that fails, so each costs a further run.
_ATTEMPTS = 6
_SELECT_AT_MOST = 200
_FAILED_RESOURCE = re.compile(
    r"(?:Compilation|Database|Runtime) Error in (?:sql_operation|model|snapshot|test|analysis) (\S+) \("
)


def compile_into(manifest: Manifest, wanted: list[str], dbt: Dbt) -> dict[str, str]:
    """Fills in the compiled SQL. Returns why, for each resource that still has none."""
    names = {unique_id: manifest.nodes[unique_id].name for unique_id in wanted}
    failed: dict[str, str] = {}
    offline: list[str] = []
    cause = ""
    for _ in range(_ATTEMPTS):
        remaining = sorted({name for name in names.values() if name not in failed})
        if not remaining:
            break
        selection = ["--select", *remaining] if len(remaining) <= _SELECT_AT_MOST else []
        exclusion = ["--exclude", *failed] if failed else []
        try:
            dbt.run("compile", "--quiet", *offline, *selection, *exclusion, "--indirect-selection", "empty")
        except DbtFailed as error:
            culprit = _FAILED_RESOURCE.search(error.report)
            cause = "dbt could not compile it" + ("" if culprit else " or reach the warehouse")
            if culprit and culprit[1] not in failed:
                failed[culprit[1]] = cause
            elif offline or error.is_not_set_up:
                break
            else:
                offline = ["--no-populate-cache", "--no-introspect"]
            continue
        for unique_id, node in dbt.manifest().nodes.items():
            if node.compiled_code and (known := manifest.nodes.get(unique_id)) and _same_code(known, node):
                known.compiled_code, known.extra_ctes = node.compiled_code, node.extra_ctes
        cause = "dbt compiled it for another target, or not at all"
        break
    return {unique_id: failed.get(name, cause) for unique_id, name in names.items()}


def _same_code(known: Resource, compiled: Resource) -> bool:
    return (known.raw_code, known.relation_name) == (compiled.raw_code, compiled.relation_name)
