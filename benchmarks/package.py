"""Time the dbt package beside dbt-project-evaluator, each installed alone in the same generated project.

Start-up is the same dbt command with nothing selected, after a warm partial parse.
"""

import json
import shutil
from collections import Counter
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import yaml

from benchmarks.artifacts import write_artifacts
from benchmarks.project import Model, Project, generate
from benchmarks.project_files import write_project, write_text, write_yaml
from benchmarks.timing import EXISTING_FOLDER, Command, measure, print_heading, print_ratio, runs_option

REPOSITORY = Path(__file__).resolve().parent.parent


def install(project: Project, folder: Path, package: Path) -> Path:
    write_project(project, folder)
    write_text(folder / "macros/do_nothing.sql", "{% macro do_nothing() %}{% endmacro %}\n")
    write_yaml(folder / "packages.yml", {"packages": [{"local": str(package)}]})
    Command(["dbt", "deps"], folder).run()
    return folder


def install_evaluator(project: Project, scratch: Path, evaluator: Path, dbt_utils: Path) -> Path:
    # A copy, since its own packages.yml would fetch dbt-utils from the hub.
    package = scratch / "evaluator_package"
    shutil.copytree(evaluator, package, ignore=shutil.ignore_patterns(".git", "integration_tests*", "package-lock.yml"))
    write_yaml(package / "packages.yml", {"packages": [{"local": str(dbt_utils)}]})
    folder = install(project, scratch / "evaluator", package)
    # Its README asks for this on DuckDB.
    dispatch = [{"macro_namespace": "dbt", "search_order": ["dbt_project_evaluator", "dbt"]}]
    settings = folder / "dbt_project.yml"
    write_yaml(settings, yaml.safe_load(settings.read_text()) | {"dispatch": dispatch})
    return folder


def install_and_publish(project: Project, scratch: Path) -> Path:
    folder = install(project, scratch / "published", REPOSITORY)
    write_artifacts(project, scratch / "artifacts")
    Command(["dbt", "run", "-s", "package:datalineage"], folder).run()
    Command(["datalineage", "discover", f"dbt://{scratch / 'artifacts'}"], folder).run()
    Command(["datalineage", "publish", "--project-dir", folder, "--profiles-dir", folder], folder).run()
    return folder


def busiest_staging_model(project: Project) -> Model:
    descendants = Counter(chain.from_iterable(project.ancestors().values()))
    return max(project.models, key=lambda model: descendants[model.unique_id])


def build_commands(label: str, folder: Path, verb: str, selector: str) -> dict[str, Command]:
    return {
        f"{label}, start-up": Command(["dbt", verb, "-s", "tag:nothing"], folder),
        label: Command(["dbt", verb, "-s", selector], folder),
    }


def impact_commands(label: str, folder: Path, question: dict[str, object]) -> dict[str, Command]:
    return {
        f"{label}, start-up": Command(["dbt", "run-operation", "do_nothing"], folder),
        label: Command(["dbt", "run-operation", "lineage_impact", "--args", json.dumps(question)], folder),
    }


@click.command(help=__doc__)
@click.option("--evaluator", type=EXISTING_FOLDER, required=True, help="A checkout of dbt-project-evaluator.")
@click.option("--dbt-utils", type=EXISTING_FOLDER, required=True, help="A checkout of dbt-utils.")
@click.option("--models", type=click.IntRange(min=2), default=2000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@runs_option
def main(evaluator: Path, dbt_utils: Path, models: int, seed: int, runs: int) -> None:
    project = generate(models, seed)
    root = busiest_staging_model(project)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        peer = install_evaluator(project, scratch, evaluator, dbt_utils)
        alone = install(project, scratch / "alone", REPOSITORY)
        published = install_and_publish(project, scratch)
        rename = {root.columns[0].name: "renamed_key"}
        seconds = measure(
            build_commands("evaluator run", peer, "run", "+int_all_dag_relationships")
            | build_commands("datalineage run", alone, "run", "package:datalineage")
            | build_commands("datalineage build", alone, "build", "package:datalineage")
            | impact_commands("lineage_impact table", alone, {"table": root.name})
            | impact_commands("lineage_impact rename", published, {"table": root.name, "rename": rename}),
            runs,
        )
    print_heading("Added to start-up, over what the evaluator adds (goal: 0.20)")
    peer_adds = seconds["evaluator run"].minus(seconds["evaluator run, start-up"])
    for label in ("datalineage run", "datalineage build"):
        print_ratio(label, seconds[label].minus(seconds[f"{label}, start-up"]), peer_adds)
    print_heading("Over an empty run-operation (goal: 1.15)")
    for label in ("lineage_impact table", "lineage_impact rename"):
        print_ratio(f"{label} {root.name}", seconds[label], seconds[f"{label}, start-up"])


if __name__ == "__main__":
    main()
