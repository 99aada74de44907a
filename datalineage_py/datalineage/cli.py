"""The `datalineage` command. Results go to stdout and progress to stderr. Exit 1 is a failed gate, and 2 an error."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from typing import Any

import click
import msgspec

from datalineage.analysis.changes import SchemaChange
from datalineage.client import LineageClient
from datalineage.errors import LineageError
from datalineage.outputs import listings
from datalineage.outputs.tables import finding_rows

_Command = Callable[..., None]
_FOLDER = click.Path(file_okay=False)
_FILE = click.Path(exists=True, dir_okay=False)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LineageError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception:
            # Python's own exit status would pass for a failed gate.
            sys.excepthook(*sys.exc_info())
        ctx.exit(2)


@click.group(cls=_Commands)
@click.version_option(package_name="datalineage")
def commands() -> None:
    """What breaks, why, and whom to tell, across dbt, Airflow and Spark."""


def _command(default_format: str = "text") -> Callable[[_Command], click.Command]:
    def decorate(function: _Command) -> click.Command:
        formats = click.Choice(["text", "json", "markdown"], case_sensitive=False)
        function = click.option("--format", type=formats, default=default_format, show_default=True)(function)
        help_text = "The store's folder. Default: $DATALINEAGE_STORE, or .datalineage"
        return commands.command()(click.option("--store", type=_FOLDER, help=help_text)(function))

    return decorate


def _dbt_options(function: _Command) -> _Command:
    function = click.option("--profiles-dir", type=_FOLDER, help="As for dbt.")(function)
    return click.option("--target", help="The dbt target. Default: the profile's own.")(function)


def _client(store: str | None) -> LineageClient:
    return LineageClient(store=store, progress=lambda message: click.echo(message, err=True))


def _show(format: str, data: Callable[[], Any], text: Callable[[], str]) -> None:
    if format == "json":
        click.echo(msgspec.json.format(msgspec.json.encode(data())))
    else:
        click.echo(listings.fenced(text()) if format == "markdown" else text())


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for value in values:
        key, _, other = value.partition("=")
        if not (key and other):
            raise click.BadParameter(f"write it as {parameter.metavar}, not '{value}'.")
        if pairs.setdefault(key, other) != other:
            raise click.BadParameter(f"'{key}' is given twice.")
    return pairs


@_command()
@click.argument("sources", nargs=-1)
@click.option("--dialect", help="For SQL whose dialect nothing else implies.")
@click.option("--compile/--no-compile", default=True, help="Whether dbt may be run for what the manifest lacks.")
@_dbt_options
def discover(sources: tuple[str, ...], store: str | None, format: str, **options: Any) -> None:
    """Read SOURCES (dbt://DIR, airflow://DIR, spark://PATH) into the store.

    With none, read those in datalineage.yml, or else what is found in this folder.
    """
    graph = _client(store).discover(sources, **options)
    _show(format, graph.counts, graph.summary)


@_command()
@click.argument("source_id")
def forget(source_id: str, store: str | None, format: str) -> None:
    """Drop a source that is gone, by the id that `discover` prints."""
    _client(store).forget(source_id)
    _show(format, lambda: {"forgotten": source_id}, lambda: f"Forgot {source_id}")


@_command()
@click.option("--project-dir", type=_FOLDER, help="The dbt project that has the datalineage package.")
@_dbt_options
def publish(store: str | None, format: str, **options: Any) -> None:
    """Put the graph into the warehouse tables, with your dbt profile."""
    published = _client(store).publish(**options)
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in published.rows.items())
    _show(format, lambda: published, lambda: f"Published to {published.schema}: {counts}")


@_command()
@click.argument("table")
@click.option("--column", "column_values", multiple=True, metavar="COLUMN", help="Its values change.")
@click.option("--rename", "column_rename", multiple=True, metavar="OLD=NEW", callback=_pairs)
@click.option("--drop", "column_drop", multiple=True, metavar="COLUMN")
@click.option("--retype", "column_retype", multiple=True, metavar="COLUMN=TYPE", callback=_pairs)
@click.option("--add", "column_add", multiple=True, metavar="COLUMN")
@click.option("--drop-table", is_flag=True)
@click.option("--boundary", is_flag=True, help="List only direct consumers and those across a boundary.")
@click.option("--depth", type=click.IntRange(min=0), help="List only this many steps downstream.")
@click.option(
    "--fail-on", multiple=True, metavar="LEVEL", help="Exit 1 at this verdict or criticality, or a graver one."
)
def impact(
    store: str | None, format: str, boundary: bool, depth: int | None, fail_on: tuple[str, ...], **change: Any
) -> None:
    """What a change to TABLE breaks, why, and whom to tell."""
    levels = [level.strip().lower() for listed in fail_on for level in listed.split(",")]
    answer = _client(store).analyze_impact(SchemaChange(**change), boundary=boundary, depth=depth, fail_on=levels)
    if format == "markdown":
        click.echo(answer.to_markdown())
    else:
        _show(format, answer.to_dict, answer.to_text)
    if answer.failed:
        click.echo(f"Failed: the impact reaches --fail-on {', '.join(levels)}.", err=True)
        sys.exit(1)


@_command(default_format="json")
def export(store: str | None, format: str) -> None:
    """Print the whole graph. As text, print its edges."""
    rows = _client(store).export()
    _show(
        format,
        lambda: rows,
        lambda: "\n".join(listings.edge_lines(rows["edges"]) + listings.column_edge_lines(rows["column_edges"])),
    )


@_command()
def findings(store: str | None, format: str) -> None:
    """What could not be analysed, each with its cause and remedy."""
    rows = finding_rows(_client(store).findings())
    _show(format, lambda: {"findings": rows}, lambda: "\n".join(listings.finding_lines(rows)) or "No findings.")


@_command()
@click.argument("file", type=_FILE)
@click.option("--dialect", required=True)
@click.option("--schema", type=_FILE, help='JSON: {"db.schema.table": {"column": "type"}}')
def sql(file: str, dialect: str, schema: str | None, store: str | None, format: str) -> None:
    """The column edges of one SQL file."""
    rows = _client(store).resolve_sql(file, dialect, schema)
    _show(
        format,
        lambda: rows,
        lambda: "\n".join(listings.column_edge_lines(rows["column_edges"]) + listings.finding_lines(rows["findings"])),
    )


def main() -> None:
    gc.disable()
    try:
        commands()
    finally:
        # Spares the interpreter a last collection over everything that the command loaded.
        gc.freeze()
