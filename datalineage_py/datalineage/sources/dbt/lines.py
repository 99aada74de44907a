"""From a line of compiled SQL to the line of the file that a person edits."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter


class LineMap:
    """Lines that occur once on both sides are anchors, and the rest is searched between them.

    difflib would do, but takes longer than resolving the SQL.
    """

    def __init__(self, compiled: str, source: str, offset: int) -> None:
        self._compiled = [line.strip() for line in compiled.split("\n")]
        self._source = [line.strip() for line in source.split("\n")]
        self._offset = offset + 1
        once, counts = Counter(self._compiled), Counter(self._source)
        places = {text: n for n, text in enumerate(self._source) if counts[text] == 1 and once[text] == 1 and text}
        self._anchors = _rising([(n, places[text]) for n, text in enumerate(self._compiled) if text in places])
        self._exact = dict(self._anchors)

    def __call__(self, line: int | None, word: str) -> int | None:
        if line is None or line > len(self._compiled):
            return None
        found = self._exact.get(line - 1)
        return self._offset + (self._between_anchors(line - 1, word.lower()) if found is None else found)

    def _between_anchors(self, position: int, word: str) -> int:
        following = bisect_left(self._anchors, (position, 0))
        last, start = self._anchors[following - 1] if following else (-1, -1)
        end = self._anchors[following][1] if following < len(self._anchors) else len(self._source)
        gap, text = range(start + 1, end), self._compiled[position]
        if same := [n for n in gap if self._source[n] == text]:
            return same[min(self._compiled[last + 1 : position].count(text), len(same) - 1)]
        templated = [n for n in gap if "{{" in self._source[n] and "config(" not in self._source[n]]
        opening = text.split(" ")[0]
        likely = (
            [n for n in templated if word in self._source[n].lower()]
            or [n for n in gap if word in self._source[n].lower() and not self._source[n].startswith("--")]
            or [n for n in templated if self._source[n].startswith(opening)]
            or templated
        )
        return min(likely, key=lambda n: abs(n - start - (position - last)), default=max(start, 0))


def _rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Drop the anchors that Jinja has moved, as it does with a `set` block."""
    kept: list[tuple[int, int]] = []
    for pair in pairs:
        if not kept or kept[-1][1] < pair[1]:
            kept.append(pair)
    return kept
