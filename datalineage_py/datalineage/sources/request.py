"""What every reader is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from datalineage.graph.facts import Facts


@dataclass(frozen=True)
class DbtOptions:
    profiles_dir: Path | None = None
    target: str | None = None
    compile: bool = True


@dataclass
class Request:
    path: Path  # absolute, and it exists
    now: str  # ISO 8601, UTC
    work_dir: Path
    stored: Callable[[str], Facts]  # by source id: what the last discovery found
    progress: Callable[[str], None]
    dialect: str | None = None  # for SQL whose dialect nothing else implies
    dbt: DbtOptions = DbtOptions()

    @cached_property
    def repository(self) -> Path | None:
        return next((folder for folder in (self.path, *self.path.parents) if (folder / ".git").exists()), None)

    @cached_property
    def root(self) -> Path:
        """The folder that file names in facts are relative to."""
        return self.repository or (self.path if self.path.is_dir() else self.path.parent)

    def relative(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else file.name
