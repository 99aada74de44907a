"""From a script's text to parsed statements, so that one bad statement spoils no other."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

# sqlglot warns of each statement that it cannot parse, and we report those ourselves.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_FLAGS = re.IGNORECASE | re.DOTALL
_BATCH_END = re.compile(r"^[ \t]*go[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
_CLIENT_COMMAND = re.compile(r"^[ \t]*\\(?:(copy\b.*)|.*)", re.IGNORECASE | re.MULTILINE)
_BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
# Procedural SQL only wraps ordinary statements, and every branch counts.
_CONTROL_FLOW = re.compile(
    rf"""(?: begin(?:\s+(?:try|catch|atomic))?\b(?!\s*(?:tran|transaction|work|isolation|read)\b)
           | (?:else?if|elsif|if|while|when|exception\s+when|for\s+\w+\s+in)\b
             (?P<condition>(?:{_BRACKETS}|[^()])*?)\b(?:then|do|loop)\b
           | (?:if|while)\b(?P<test>(?:{_BRACKETS}|[^()])*?)
             (?=\b(?:begin|insert|update|delete|merge|drop|create|truncate|select|set|exec|print|return)\b)
           | end(?:\s+(?:if|loop|while|for|try|catch|case)\b)?\b | (?:else|loop|return\s+query)\b
           | create\s+(?:or\s+(?:replace|alter)\s+)?proc(?:edure)?\b[^$']*?(?:\bas\b(?!\s*[$'])|(?=\bbegin\b))
        )\s*""",
    _FLAGS | re.VERBOSE,
)
_QUOTED_BODY = re.compile(
    r"(?:do|execute\s+immediate|create\s+(?:or\s+replace\s+)?(?:procedure|function)\b.*?\bas)\s*(\$\w*\$)(?P<body>.*)\1",
    _FLAGS,
)
_OTHER_LANGUAGE = re.compile(r"\blanguage\s+(?!sql\b|plpgsql\b)", re.IGNORECASE)
_LITERAL_BODY = re.compile(
    r"""(?:execute\s+immediate|exec(?:ute)?)\s*\(?\s*N?('{3}|"{3}|'|")(?P<body>(?:(?!\1).|'')*)\1\s*\)?\s*$""",
    _FLAGS,
)
_UNLOAD = re.compile(r"unload\s*\(\s*('|\$\$)(?P<body>.*)\1\s*\)\s*to\s*(?P<uri>'[^']*')", _FLAGS)
# Statements that sqlglot does not parse, as ones that it does.
_REWRITES = [
    (re.compile(pattern, _FLAGS), replacement)
    for pattern, replacement in (
        (
            r"rename\s+table\s+([^\s,]+)\s+to\s+([^\s,]+)\s*(?:,(.*))?$",
            r"alter table \1 rename to \2; rename table \3",
        ),
        (r"exchange\s+tables\s+(\S+)\s+and\s+(\S+).*", r"alter table \1 swap with \2"),
        (r"exec(?:ute)?\s+sp_rename\s+N?'([^']+)'\s*,\s*N?'([^']+)'\s*$", r"alter table \1 rename to \2"),
        (r"alter\s+table\s+(\S+)\s+update\b(.*)", r"update \1 set\2"),
        (r"alter\s+table\s+(\S+)\s+delete\b(.*)", r"delete from \1\2"),
        (
            r"""set\s+(?:local\s+|session\s+)?search_path\s*(?:to|=)\s*(?:["']?\$user["']?\s*,\s*)?["']?(\w+).*""",
            r"use \1",
        ),
        (r"rename\s+table\s*$", ""),
    )
]
_WITHOUT_DATA = re.compile(
    r"(?:vacuum|analy[sz]e|optimize|show|grant|revoke|refresh|msck|print|raise|raiserror|lock|reset|explain|comment"
    r"|checkpoint|install|load\s+\w+\s*$|pragma|unset|leave|break|continue|return|commit|rollback|start|begin|drop|use"
    r"|set(?!.*\bselect\b)|alter\s+(?!table|view)|alter\s+table\s+\S+\s+(?:owner|set|unset|enable|disable)"
    r"|create\s+(?:or\s+replace\s+)?(?:schema|database|extension|role|user|sequence|type|file\s+format|stage|secret))\b",
    _FLAGS,
)
_STATEMENT_STARTS = frozenset(
    "select insert update delete merge create drop truncate declare set if else while begin end exec execute alter "
    "print use with".split()
)


class Statement(NamedTuple):
    text: str
    line: int
    tree: exp.Expr | None
    fault: str = ""


@lru_cache
def _grammar(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


def split_script(sql: str, parser: str) -> Iterator[Statement]:
    if parser in ("tsql", "fabric"):
        sql = _BATCH_END.sub(";", sql)
    elif parser in ("postgres", "redshift") and "\\" in sql:
        sql = _CLIENT_COMMAND.sub(lambda command: f"{command[1]};" if command[1] else "", sql)
    return _split(sql, 1, parser)


def _split(sql: str, first_line: int, parser: str) -> Iterator[Statement]:
    sql = "\n" * (first_line - 1) + sql
    try:
        tokens = _grammar(parser).tokenize(sql)
    except SqlglotError:
        yield from _split_by_lines(sql, parser)
        return
    start = 0
    ends = (
        [n for n, token in enumerate(tokens) if token.token_type is TokenType.SEMICOLON] if ";" in sql else []
    )
    for end in (*ends, len(tokens)):
        if end > start:
            stop = tokens[end].start if end < len(tokens) else len(sql)
            yield from _statement(tokens[start:end], sql, stop, parser)
        start = end + 1


def _split_by_lines(sql: str, parser: str) -> Iterator[Statement]:
    """An unclosed quote hides where statements end, so take each `;` at the end of a line for one."""
    pieces, line = re.split(r";(?=[ \t\r]*\n)", sql), 1
    if len(pieces) == 1:
        yield Statement(
            sql,
            1 + sql.count("\n", 0, len(sql) - len(sql.lstrip())),
            None,
            "a quote or comment is not closed",
        )
        return
    for piece in pieces:
        yield from _split(piece, line, parser)
        line += piece.count("\n")


def _statement(tokens: list[Token], sql: str, stop: int, parser: str) -> Iterator[Statement]:
    text, line = sql[tokens[0].start : stop], tokens[0].line
    if pieces := _unwrapped(text):
        for offset, piece in pieces:
            yield from _split(piece, line + text.count("\n", 0, offset), parser)
        return
    grammar = _grammar("snowflake" if re.match(r"alter table \S+ swap with", text) else parser)
    try:
        tree = grammar.parser().parse(tokens, sql)[0]
        fault = "the dialect has no such statement"
    except ParseError as error:
        if cut := _next_statement(tokens, error, parser):
            yield from _statement(tokens[:cut], sql, tokens[cut].start, parser)
            yield from _statement(tokens[cut:], sql, stop, parser)
            return
        detail = error.errors[0] if error.errors else {}
        # The rest of sqlglot's message quotes the SQL, which may hold secrets.
        tree, fault = (
            None,
            re.split(r" but got| for <|['\"]", detail.get("description") or "invalid SQL")[0]
            .strip(" .:")
            .lower(),
        )
        line_at_fault = detail.get("line")
        fault += f", {line_at_fault - line} lines into it" if line_at_fault and line_at_fault > line else ""
    except (
        SqlglotError,
        RecursionError,
        AttributeError,
        IndexError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        tree, fault = (
            None,
            "it is nested too deeply" if isinstance(error, RecursionError) else "the parser failed",
        )
    if tree is not None and not isinstance(tree, (exp.Command, exp.Alias, exp.Column)):
        yield Statement(text, line, tree)
    elif not _WITHOUT_DATA.match(text):
        yield Statement(text, line, None, fault)


def _unwrapped(text: str) -> list[tuple[int, str]]:
    """The plain SQL inside a statement that only wraps it, each piece with its offset."""
    if text[:4].lower() in ("with", "sele"):
        return []
    if (match := _QUOTED_BODY.match(text)) and not _OTHER_LANGUAGE.search(text.replace(match["body"], "")):
        return [(match.start("body"), match["body"])]
    if match := _LITERAL_BODY.match(text):
        return [(match.start("body"), match["body"].replace("''", "'"))]
    if match := _UNLOAD.match(text):
        query = re.sub(r"\\'|''", "'", match["body"]) if match[1] == "'" else match["body"]
        return [(match.start("body"), f"copy ({query}\n) to {match['uri']}")]
    if match := _CONTROL_FLOW.match(text):
        condition = match["condition"] or match["test"] or ""
        reads = [(0, f"select {condition}")] if re.search(r"\bfrom\b", condition, re.IGNORECASE) else []
        return [*reads, (match.end(), text[match.end() :])]
    for pattern, replacement in _REWRITES:
        if match := pattern.match(text):
            return [(0, match.expand(replacement))]
    return []


def _next_statement(tokens: list[Token], error: ParseError, parser: str) -> int | None:
    """T-SQL needs no `;`, so a statement may end where the parser gave up, or a word before."""
    if parser not in ("tsql", "fabric") or not error.errors:
        return None
    at = (error.errors[0].get("line"), error.errors[0].get("col"))
    position = next((n for n, token in enumerate(tokens) if (token.line, token.col) == at), 0)
    return next(
        (n for n in (position, position - 1) if n > 0 and tokens[n].text.lower() in _STATEMENT_STARTS), None
    )
