"""Finds event logs and streams their lines."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import zstandard

_ROLLED_PART = re.compile(r"events_(\d+)_")
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_UNSUPPORTED_MAGIC = {b"LZ4Block": "lz4", b"\x82SNAPPY": "snappy", b"ZV\x00": "lzf", b"ZV\x01": "lzf"}
_FIRST_EVENT = re.compile(rb'\{\s*"Event"')
_BUFFER_BYTES = 1 << 18


class UnsupportedCodec(Exception):
    """Its message is the codec's name."""


class DamagedFile(Exception):
    """Its message is the decompressor's complaint."""


class NotAnEventLog(Exception):
    pass


def find_logs(path: Path) -> dict[Path, list[Path]]:
    """Whatever may be one application's log, a file or a rolling folder, with its files in order."""
    if path.is_file():
        return {path: [path]}
    parts: dict[Path, list[tuple[int, Path]]] = {}
    for file in sorted(path.rglob("[!.]*")):
        if file.is_file() and file.stat().st_size:
            rolled = _ROLLED_PART.match(file.name)
            log, position = (file.parent, int(rolled[1])) if rolled else (file, 0)
            parts.setdefault(log, []).append((position, file))
    return {log: [file for _, file in sorted(files)] for log, files in parts.items()}


def read_lines(file: Path) -> Iterator[bytes]:
    with io.BufferedReader(io.FileIO(file), _BUFFER_BYTES) as raw:
        try:
            stream = _decompressed(raw)
            start = stream.peek(1)
            if start and not _FIRST_EVENT.match(start):
                raise NotAnEventLog
            yield from stream
        except (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError) as error:
            raise DamagedFile(error) from error


def _decompressed(raw: io.BufferedReader[io.FileIO]) -> io.BufferedReader[Any] | gzip.GzipFile:
    # By content, since `.inprogress` and `.compact` hide the suffix.
    head = raw.read(8)
    raw.seek(0)
    for magic, codec in _UNSUPPORTED_MAGIC.items():
        if head.startswith(magic):
            raise UnsupportedCodec(codec)
    if head.startswith(_GZIP_MAGIC):
        return gzip.GzipFile(fileobj=raw)
    if head.startswith(_ZSTD_MAGIC):
        # Spark ends a frame at every flush.
        frames = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
        return io.BufferedReader(frames, _BUFFER_BYTES)
    return raw
