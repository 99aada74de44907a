"""Statements that move rows between tables and files."""

from __future__ import annotations

from sqlglot import exp

from datalineage.sql.context import line_of
from datalineage.sql.relations import Relation
from datalineage.sql.scope import Scope
from datalineage.sql.session import Session
from datalineage.sql.writes import Write, listed_columns

_FILES = ("stdin", "stdout")


def copy(session: Session, node: exp.Expr, scope: Scope) -> None:
    target, names = listed_columns(node.this)
    other = (node.args.get("files") or [exp.to_identifier("stdin")])[0]
    if not node.args.get("kind"):
        target, other = other, target
    if isinstance(other, (exp.Query, exp.Table)):
        rows = session.context.query(other, scope)
    else:
        rows = (
            Relation(rest=()) if other.name.lower() in _FILES else session.context.read((other.name,), line_of(other))
        )
    if not node.args.get("kind") or not isinstance(target.this, exp.Identifier):
        if names and not node.args.get("kind"):
            rows = Relation([scope.member(rows, name, line_of(name)) for name in names])
        export(session, None if target.name.lower() in _FILES else target.name, rows, line_of(target))
        return
    write = Write(session.context, target)
    write.insert(rows, names)
    session.write(write)


def export(session: Session, uri: str | None, rows: Relation, line: int | None) -> None:
    table_id = session.context.table((uri,)).node_id if uri else None
    session.context.reserve_outputs(rows)
    session.emit(table_id, rows, line).columns = session.columns(table_id or "", rows)


def export_data(session: Session, node: exp.Expr, scope: Scope) -> None:
    uris = [option.text("value") for option in node.find_all(exp.Property) if option.name.lower() == "uri"]
    export(session, uris[0] if uris else None, session.context.query(node.this, scope), line_of(node))
