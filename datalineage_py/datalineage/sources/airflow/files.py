"""Which files of a DAG folder are read."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from pathspec import GitIgnoreSpec, Pattern

from datalineage.pycode.repository import Repository, UnreadableFile, walk_code

_REGULAR_EXPRESSION_SYNTAX = re.compile(r"[\\^$|(]|\.\*.|[_/]\.\*")


def python_files(top: Path, repository: Repository) -> list[Path]:
    if top.is_file():
        return [top]
    rules: dict[Path, Callable[[str], bool]] = {}

    def ignored(path: Path, ending: str = "") -> bool:
        return any(
            rules[folder](path.relative_to(folder).as_posix() + ending)
            for folder in path.parents
            if folder in rules
        )

    files = []
    for folder, subfolders, names in walk_code(top):
        if ".airflowignore" in names:
            rules[folder] = _ignore_rule(folder / ".airflowignore", repository)
        subfolders[:] = [name for name in subfolders if not ignored(folder / name, "/")]
        # The walk does not enter links, but Airflow does.
        for link in (folder / name for name in subfolders):
            if link.is_symlink() and not link.resolve().is_relative_to(top.resolve()):
                files.append(link)
        files += [folder / name for name in names if name.endswith(".py") and not ignored(folder / name)]
    return files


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
