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

from datalineage.sql.respelling import respelled
from datalineage.sql.tsql import implied_ends
from datalineage.sql.wrappers import touches_no_data, unwrapped

# sqlglot warns of each statement that it cannot parse, and we report those ourselves.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_BATCH_END = re.compile(r"^[ \t]*go[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
_CLIENT_COMMAND = re.compile(r"^[ \t]*\\(?:(copy\b.*)|.*)", re.IGNORECASE | re.MULTILINE)
_T_SQL = ("tsql", "fabric")
# sqlglot raises Python's own errors too, on SQL of a shape that it did not expect.
SURPRISES = (RecursionError, AssertionError, AttributeError, IndexError, KeyError, TypeError, ValueError)


class Statement(NamedTuple):
    text: str
    line: int
    tree: exp.Expr | None
    fault: str = ""
    is_wrapped: bool = False


@lru_cache
def _grammar(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


def split_script(sql: str, parser: str) -> Iterator[Statement]:
    if parser in _T_SQL:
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
    semicolons = [n for n, token in enumerate(tokens) if token.token_type is TokenType.SEMICOLON] if ";" in sql else []
    start = 0
    for semicolon in (*semicolons, len(tokens)):
        implied = [start + n for n in implied_ends(tokens[start:semicolon])] if parser in _T_SQL else []
        for end in (*implied, semicolon):
            if end > start:
                stop = tokens[end].start if end < len(tokens) else len(sql)
                yield from _statement(tokens[start:end], sql, stop, parser)
            start = end
        start += 1


def _split_by_lines(sql: str, parser: str) -> Iterator[Statement]:
    """An unclosed quote hides where statements end, so take each `;` at the end of a line for one."""
    pieces, line = re.split(r";(?=[ \t\r]*\n)", sql), 1
    if len(pieces) == 1:
        yield Statement(
            sql, 1 + sql.count("\n", 0, len(sql) - len(sql.lstrip())), None, "a quote or comment is not closed"
        )
        return
    for piece in pieces:
        yield from _split(piece, line, parser)
        line += piece.count("\n")


def _statement(tokens: list[Token], sql: str, stop: int, parser: str) -> Iterator[Statement]:
    text, line = sql[tokens[0].start : stop], tokens[0].line
    if pieces := unwrapped(text):
        for offset, piece in pieces:
            for statement in _split(piece, line + text.count("\n", 0, offset), parser):
                yield statement._replace(is_wrapped=True)
        return
    # Only Snowflake's grammar has the SWAP that other dialects' statements are rewritten to.
    grammar = _grammar("snowflake" if re.match(r"alter table \S+ swap with", text) else parser)
    tree, fault = None, "the dialect has no such statement"
    try:
        tree = grammar.parser().parse(tokens, sql)[0]
    except ParseError as error:
        fault = _without_sql(error, line)
    except RecursionError:
        fault = "it is nested too deeply"
    except (SqlglotError, *SURPRISES):
        fault = "the parser failed"
    if tree is not None and not isinstance(tree, (exp.Command, exp.Alias, exp.Column, exp.PropertyEQ)):
        yield Statement(text, line, tree)
    elif (simpler := respelled(text)) != text:
        yield from _split(simpler, line, parser)
    elif not touches_no_data(text):
        yield Statement(text, line, None, fault)


def _without_sql(error: ParseError, first_line: int) -> str:
    """The rest of sqlglot's message quotes the statement, which may hold secrets."""
    detail = error.errors[0] if error.errors else {}
    description = re.split(r" but got| for <|['\"]", detail.get("description") or "invalid SQL")[0]
    further = (detail.get("line") or first_line) - first_line
    return description.strip(" .:").lower() + (f", {further} lines into it" if further > 0 else "")
