"""Times whole processes side by side."""

import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

ENVIRONMENT = os.environ | {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_COLIBRI_NO_VERSION_CHECK": "1",
    # Finds this environment's `dbt` and `datalineage` even if it is not activated.
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
}

EXISTING_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
runs_option = click.option(
    "--runs", type=click.IntRange(min=1), default=3, show_default=True, help="Timed runs of each command."
)


class Seconds(NamedTuple):
    cpu: float
    wall: float

    def minus(self, other: "Seconds") -> "Seconds":
        return Seconds(self.cpu - other.cpu, self.wall - other.wall)


@dataclass(frozen=True)
class Command:
    """`prepare` is called before each run, off the clock."""

    arguments: Sequence[str | Path]
    folder: Path
    prepare: Callable[[], object] = lambda: None

    def run(self) -> Seconds:
        self.prepare()
        start = _clocks()
        result = subprocess.run(self.arguments, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True)
        elapsed = _clocks().minus(start)
        if result.returncode:
            output = (result.stdout + result.stderr)[-4000:]
            raise click.ClickException(f"`{shlex.join(map(str, self.arguments))}` failed:\n{output}")
        return elapsed


def _clocks() -> Seconds:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(usage.ru_utime + usage.ru_stime, time.perf_counter())


def measure(commands: Mapping[str, Command], runs: int) -> dict[str, Seconds]:
    """Print and return medians. The commands take turns, so that a busy spell slows them all alike."""
    click.echo("Warming up", err=True)
    for command in commands.values():
        command.run()
    samples: dict[str, list[Seconds]] = {label: [] for label in commands}
    for run in range(1, runs + 1):
        click.echo(f"Run {run} of {runs}", err=True)
        for label, command in commands.items():
            samples[label].append(command.run())
    medians = {label: Seconds(*map(median, zip(*times, strict=True))) for label, times in samples.items()}
    print_heading(f"Seconds, median of {runs}")
    for label, seconds in medians.items():
        _print_row(label, *seconds)
    return medians


def print_heading(title: str) -> None:
    click.echo(f"\n{title:<64}{'CPU':>8}{'wall':>8}")


def print_ratio(label: str, numerator: Seconds, denominator: Seconds) -> None:
    _print_row(label, numerator.cpu / denominator.cpu, numerator.wall / denominator.wall)


def _print_row(label: str, cpu: float, wall: float) -> None:
    click.echo(f"{label:<64}{cpu:>8.2f}{wall:>8.2f}")
