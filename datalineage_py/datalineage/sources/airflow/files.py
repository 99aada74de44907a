"""Which files of a DAG folder are read."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from pathspec import GitIgnoreSpec, Pattern

from datalineage.pycode.repository import Repository, UnreadableFile, walk_code

_REGULAR_EXPRESSION_SYNTAX = re.compile(r"[\\^$|(]|\.\*.|[_/]\.\*")


def dag_files(top: Path, repository: Repository) -> list[Path]:
    """All that Airflow would load. Archives and linked folders are listed so that they get reported."""
    if top.is_file():
        return [top]
    rules: dict[Path, Callable[[str], bool]] = {}

    def ignored(path: Path, ending: str = "") -> bool:
        return any(
            rules[folder](path.relative_to(folder).as_posix() + ending) for folder in path.parents if folder in rules
        )

    files = []
    for folder, subfolders, names in walk_code(top):
        if ".airflowignore" in names:
            rules[folder] = _ignore_rule(folder / ".airflowignore", repository)
        subfolders[:] = [name for name in subfolders if not ignored(folder / name, "/")]
        for link in (folder / name for name in subfolders):
            if link.is_symlink() and not _is_walked(link.resolve(), top.resolve()):
                files.append(link)
        code = (folder / name for name in names if name.endswith((".py", ".zip")))
        files += [file for file in code if not ignored(file)]
    return files


def _is_walked(folder: Path, top: Path) -> bool:
    return folder.is_relative_to(top) and "/." not in f"/{folder.relative_to(top).as_posix()}"


def _ignore_rule(file: Path, repository: Repository) -> Callable[[str], bool]:
    """Airflow 2 reads these lines as regular expressions and Airflow 3 as globs.

    A line that could be either is taken as a glob, which matches less. Wherever a rule is in doubt,
    reading a file too many is the safe mistake.
    """
    try:
        lines = [line.partition("#")[0].strip() for line in repository.read_text(file).splitlines()]
    except UnreadableFile:
        lines = []
    expressions: list[re.Pattern[str]] = []
    globs: list[Pattern] = []
    for line in filter(None, lines):
        try:
            if _REGULAR_EXPRESSION_SYNTAX.search(line):
                expressions.append(re.compile(line))
            else:
                globs += GitIgnoreSpec.from_lines([line]).patterns
        except (re.error, ValueError):
            continue
    spec = GitIgnoreSpec(globs)
    return lambda path: spec.match_file(path) or any(expression.search(path) for expression in expressions)
