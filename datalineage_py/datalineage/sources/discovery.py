"""From a source's URI to its facts."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from datalineage.config import read_config
from datalineage.errors import LineageError
from datalineage.graph.facts import Facts, Source
from datalineage.graph.owners import apply_codeowners
from datalineage.sources.request import Request

TOOLS = ("dbt", "airflow", "spark")
# Long enough that a yearly report is not forgotten.
_OBSERVED_FOR = timedelta(days=400)
_SERVER = re.compile(r"(?:[^/]*@)?[\w.-]+:\d+(?:/.*)?|https?://.*")


def discover_source(uri: str, template: Request) -> Source:
    """`template.path` is the folder that a relative path starts from."""
    tool, separator, location = uri.partition("://")
    if not separator or tool not in TOOLS:
        raise LineageError(
            f"A source is one of {', '.join(f'{tool}://PATH' for tool in TOOLS)}, not '{tool}{separator}'."
        )
    path = (template.path / Path(location).expanduser()).resolve()
    if not path.exists():
        if _SERVER.fullmatch(location):
            raise LineageError(f"This release reads {tool}'s files, not its server. Give a folder: {tool}://DIR.")
        raise LineageError(f"Cannot read {uri}: {path} does not exist.")
    request = replace(template, path=path)
    if tool == "dbt":
        from datalineage.sources.dbt.reader import read as read_dbt

        source_id, facts = read_dbt(request)
    else:
        source_id = f"{tool}://{_portable_name(request)}"
        if tool == "airflow":
            from datalineage.sources.airflow import read as read_airflow

            facts = read_airflow(request)
        else:
            from datalineage.sources.spark import read as read_spark

            facts = _with_remembered(read_spark(request), request.stored(source_id), request.now)
        if request.repository:
            apply_codeowners(facts.nodes, request.repository, request.root)
    return stamped(Source(source_id, tool, request.now, facts))


def stamped(source: Source) -> Source:
    facts = source.facts
    for kind in (facts.nodes, facts.edges, facts.flows, facts.columns, facts.findings):
        for fact in kind:
            fact.source_id = source.source_id
    return source


def sources_in(folder: Path) -> list[str]:
    """What a repository plainly holds, at its top or a level or two down."""
    found = []
    for depth in ("", "*/", "*/*/"):
        for tool, pattern in (("dbt", "dbt_project.yml"), ("airflow", "dags/"), ("spark", "spark-events/")):
            for match in sorted(folder.glob(depth + pattern)):
                place = (match.parent if tool == "dbt" else match).relative_to(folder)
                if not any(
                    part.startswith(".") or part in ("dbt_packages", "target", "node_modules", "venv")
                    for part in place.parts
                ):
                    found.append(f"{tool}://{place.as_posix()}")
    return found or (["dbt://."] if (folder / "manifest.json").is_file() else [])


def dbt_project_in(folder: Path) -> Path:
    """The one dbt project that is here or named in datalineage.yml, or else the folder itself."""
    uris = read_config(folder).uris or sources_in(folder)
    places = [folder / uri.removeprefix("dbt://") for uri in uris if uri.startswith("dbt://")]
    projects = [place.resolve() for place in places if (place / "dbt_project.yml").is_file()]
    return projects[0] if len(projects) == 1 else folder


def _portable_name(request: Request) -> str:
    """The same in every checkout of a repository, so that a saved store knows the source again on another machine."""
    if request.repository:
        import subprocess

        command = ["git", "-C", str(request.repository), "config", "--get", "remote.origin.url"]
        try:
            origin = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        except OSError:
            origin = ""
        if origin:
            name = re.split(r"[/:]", origin.rstrip("/."))[-1].removesuffix(".git")
            return (name / request.path.relative_to(request.repository)).as_posix()
    home = request.work_dir.parent
    return (
        home.name / request.path.relative_to(home) if request.path.is_relative_to(home) else request.path
    ).as_posix()


def _with_remembered(seen: Facts, earlier: Facts, now: str) -> Facts:
    """Logs are rotated, so what a job did is kept until it has gone unseen for long."""
    oldest = (datetime.fromisoformat(now) - _OBSERVED_FOR).isoformat()
    current = {node.node_id for node in seen.nodes}
    kept = {node.node_id for node in earlier.nodes if node.node_id not in current and (node.last_seen or "") >= oldest}
    edges = [edge for edge in earlier.edges if edge.parent_id in kept or edge.child_id in kept]
    written = {edge.child_id for edge in edges}
    seen.extend(
        Facts(
            [node for node in earlier.nodes if node.node_id in kept],
            edges,
            [flow for flow in earlier.flows if flow.via_id in kept],
            [columns for columns in earlier.columns if columns.node_id in written],
            [finding for finding in earlier.findings if finding.node_id in kept],
        )
    )
    return seen
