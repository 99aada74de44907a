"""`pathlib` and `open`, which read from the repository and never write."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from datalineage.pycode.repository import Repository, UnreadableFile
from datalineage.pycode.strings import to_text
from datalineage.pycode.text import Origin
from datalineage.pycode.values import UNKNOWN, Builtin, Call, Object, Value, is_known


@dataclass(frozen=True)
class PathValue(Object):
    """A path, and also the file opened at it."""

    path: PurePosixPath
    repository: Repository

    def as_text(self) -> str:
        return str(self.path)

    def operate(self, symbol: str, left: Value, right: Value) -> Value:
        return self._at(to_text(left), to_text(right)) if symbol == "/" else UNKNOWN

    def attribute(self, name: str) -> Value:
        if name in ("name", "stem", "suffix"):
            return getattr(self.path, name)
        if name == "parent":
            return self._at(self.path.parent)
        if name == "parents":
            return [self._at(parent) for parent in self.path.parents]
        return Builtin(lambda call: self._call_method(name, call))

    def _call_method(self, name: str, call: Call) -> Value:
        if name in ("resolve", "absolute", "open"):
            return self._at(os.path.normpath(self.path))
        if name in ("joinpath", "with_name", "with_suffix"):
            return self._at(getattr(self.path, name)(*map(to_text, call.args)))
        if name in ("read", "read_text"):
            return self._read(call.origin)
        return self.as_text() if name == "as_posix" else UNKNOWN

    def _at(self, *parts: str | PurePosixPath) -> PathValue:
        return PathValue(PurePosixPath(*parts), self.repository)

    def _read(self, reader: Origin) -> Value:
        # Only SQL is read, so that a file of secrets cannot end up in a name.
        if self.path.suffix not in (".sql", ".hql") or not is_known(self.path.name):
            return UNKNOWN
        # The working directory of a deployment is not known.
        nearby = (folder / self.path for folder in self.repository.folders_above(reader.file))
        file: Path | None = next(filter(self.repository.is_file, nearby), None)
        file = file or self.repository.find_deployed(str(self.path))
        try:
            return self.repository.read_text(file) if file else UNKNOWN
        except UnreadableFile:
            return UNKNOWN
