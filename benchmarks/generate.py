"""Write a seeded dbt project for DuckDB, with the artifacts that dbt would make of it."""

from pathlib import Path

import click

from benchmarks.artifacts import write_artifacts
from benchmarks.project import generate
from benchmarks.project_files import write_project
from benchmarks.shapes import SHAPES

# Not `target`, where any dbt command would overwrite the compiled manifest.
ARTIFACTS_FOLDER = "artifacts"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--models", type=click.IntRange(min=2), default=2000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--without", type=click.Choice(SHAPES), multiple=True, help="A shape of SQL to leave out.")
def main(folder: Path, models: int, seed: int, without: tuple[str, ...]) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise click.UsageError(f"{folder} is not empty")
    project = generate(models, seed, without)
    write_project(project, folder)
    write_artifacts(project, folder / ARTIFACTS_FOLDER)
    pairs = sum(map(len, project.ancestors().values()))
    click.echo(f"{models:,} models, {len(project.sources):,} sources, {pairs:,} ancestor-descendant pairs")


if __name__ == "__main__":
    main()
