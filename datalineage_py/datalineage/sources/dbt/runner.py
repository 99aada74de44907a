"""Running the user's own `dbt`, with its output kept out of their `target/` and `logs/`."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from datalineage.errors import LineageError
from datalineage.sources.dbt.code import digest
from datalineage.sources.dbt.manifest import Manifest, read_manifest
from datalineage.sources.dbt.project import Project
from datalineage.sources.request import DbtOptions

_ERROR_LINES = 15
_CLOCK = re.compile(r"^\d\d:\d\d:\d\d +", re.MULTILINE)
_NOT_SET_UP = re.compile(r"Could not find (?:profile|adapter)|profiles\.yml|--profiles-dir|Env var required|dbt deps")


class DbtFailed(LineageError):
    def __init__(self, command: str, output: str) -> None:
        report = _CLOCK.sub("", output).rpartition("Encountered an error")[2].lstrip(": \n")
        self.report = "\n".join(line for line in report.splitlines() if line.strip())
        super().__init__(f"`dbt {command}` failed:\n" + "\n".join(self.report.splitlines()[-_ERROR_LINES:]))

    @property
    def is_not_set_up(self) -> bool:
        """dbt cannot run here at all, as opposed to finding fault with the project."""
        return bool(_NOT_SET_UP.search(self.report))


def find_dbt() -> str | None:
    return shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent)


class Dbt:
    def __init__(self, project: Project, options: DbtOptions, work_dir: Path) -> None:
        self.project, self.options = project, options
        # Kept between runs, for dbt's partial parsing.
        self.folder = work_dir / "dbt" / digest(str(project.root), options.target)

    def parse(self) -> Manifest:
        self.run("parse")
        return self.manifest()

    def manifest(self) -> Manifest:
        return read_manifest(self.folder / "manifest.json")

    def run(self, command: str, *arguments: str, project_dir: Path | None = None) -> str:
        """Even for another `project_dir` it runs in the project's folder, where a profile's relative paths start."""
        executable = find_dbt()
        if executable is None:
            raise LineageError("There is no `dbt` on the PATH. Activate the environment that your dbt project uses.")
        folder = project_dir / "target" if project_dir else self.folder
        options = [
            "--project-dir",
            str(project_dir or self.project.root),
            "--target-path",
            str(folder),
            "--log-path",
            str(folder),
        ]
        has_own_profile = (self.project.root / "profiles.yml").is_file() and "DBT_PROFILES_DIR" not in os.environ
        if profiles_dir := self.options.profiles_dir or (self.project.root if has_own_profile else None):
            options += ["--profiles-dir", str(profiles_dir)]
        if self.options.target:
            options += ["--target", self.options.target]
        # The user's usual settings must not change where or whether dbt writes the files that we read.
        overrides = {
            "DBT_USE_COLORS": "false",
            "DBT_LOG_FORMAT": "text",
            "DBT_LOG_LEVEL_FILE": "none",
            "DBT_WRITE_JSON": "true",
        }
        if "DBT_PROFILES_DIR" in os.environ:
            overrides["DBT_PROFILES_DIR"] = os.path.abspath(os.environ["DBT_PROFILES_DIR"])
        result = subprocess.run(
            [executable, command, *arguments, *options],
            cwd=self.project.root,
            env=os.environ | overrides,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode:
            raise DbtFailed(command, result.stdout)
        return result.stdout
