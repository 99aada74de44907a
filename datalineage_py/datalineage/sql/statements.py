"""One parsed statement, to the code that knows its kind."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql import definitions, transfers, writes
from datalineage.sql.context import Ledger, Unsupported, line_of, name_parts
from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.joins import add_tables
from datalineage.sql.nested import fields_of
from datalineage.sql.queries import bind_ctes, resolve_query
from datalineage.sql.relations import Column, Relation, merge
from datalineage.sql.scope import Scope
from datalineage.sql.session import Session
from datalineage.sql.writes import Write

_WITHOUT_DATA = (
    exp.Transaction,
    exp.Commit,
    exp.Rollback,
    exp.Grant,
    exp.Revoke,
    exp.Analyze,
    exp.Describe,
    exp.Show,
    exp.Pragma,
    exp.Refresh,
    exp.Uncache,
    exp.EndStatement,
    exp.Semicolon,
    exp.Attach,
    exp.Detach,
    exp.Install,
)


def run(session: Session, node: exp.Expr, is_obscured: bool = False) -> None:
    if isinstance(node, _WITHOUT_DATA):
        return
    handler = next((handle for kind, handle in _HANDLERS if isinstance(node, kind)), None)
    if handler is None:
        raise Unsupported(f"the {node.key.upper()} statement")
    session.context.ledger = Ledger()
    session.context.ledger.is_obscured = is_obscured
    scope = Scope(session.context)
    if not isinstance(node, (exp.Query, exp.Pivot)):
        bind_ctes(node, scope)
    handler(session, node, scope)


def _select(session: Session, node: exp.Expr, scope: Scope) -> None:
    first = node
    while isinstance(first, exp.SetOperation):
        first = first.this
    items = first.expressions if isinstance(first, exp.Select) else []
    variables = [item.this for item in items if isinstance(item, exp.EQ) and isinstance(item.this, exp.Parameter)]
    relation = resolve_query(node, scope)
    into = first.args.get("into") if isinstance(first, exp.Select) else None
    if into and _is_variable(into, session):
        _assign(session, into.this.this, _value_of_rows(relation))
    elif into:
        session.define(into.this, relation, bool(into.args.get("temporary")))
    elif variables:
        for variable, column in zip(variables, relation.columns, strict=False):
            _assign(session, variable, replace(column, origins=merge(column.origins, relation.steering)))
    else:
        session.context.reserve_outputs(relation)
        session.emit(None, relation, None).columns = session.columns("", relation)


def _is_variable(into: exp.Expr, session: Session) -> bool:
    """In procedural code, other than T-SQL's, SELECT INTO sets a variable."""
    parser = session.context.dialect.parser
    parts = name_parts(into.this)
    if into.args.get("temporary") or len(parts) > 1 or parts[0].startswith("#"):
        return False
    return parser in ("snowflake", "oracle", "mysql") or (session.is_procedural and parser in ("postgres", "redshift"))


def _value_of_rows(rows: Relation) -> Column:
    """A variable may be a record, whose fields are the query's columns."""
    value = rows.columns[0] if rows.complete and len(rows.columns) == 1 else Column("", fields=rows)
    return replace(value, origins=merge(rows.values(), rows.steering))


def _block(session: Session, node: exp.Expr, scope: Scope) -> None:
    if node.this is not None and node.this.find(exp.Table):
        session.emit(None, Relation(steering=origins_of([node.this], scope, "filter")), None)
    for inner in (*node.expressions, node.args.get("true"), node.args.get("false"), node.args.get("body")):
        if inner:
            run(session, inner)


def _insert(session: Session, node: exp.Expr, scope: Scope) -> None:
    if isinstance(node.this, exp.Directory):
        transfers.export(session, node.this.name, session.context.query(node.expression, scope), line_of(node))
    else:
        session.write(writes.insert(node, scope))


def _insert_many(session: Session, node: exp.Expr, scope: Scope) -> None:
    source = node.args["source"]
    if isinstance(source, exp.Query):
        scope.add((), session.context.query(source, scope))
    else:
        add_tables(source, [], scope)
    rows = scope.everything()
    shared, conditions = session.context.ledger, []
    for branch in node.expressions:
        session.context.ledger = Ledger()
        session.context.ledger.includes[shared] = None
        is_conditional = isinstance(branch, exp.ConditionalInsert)
        if is_conditional and branch.expression:
            conditions.append(branch.expression)
        # A WHEN holds for each INTO after it. ELSE and FIRST also depend on the earlier ones.
        deciding = conditions if branch.args.get("else_") or node.text("kind") == "FIRST" else conditions[-1:]
        write = writes.insert(branch.this if is_conditional else branch, scope, rows)
        write.steering += merge(rows.steering, origins_of(deciding, scope, "filter"))
        session.write(write)


def _use(session: Session, node: exp.Expr, scope: Scope) -> None:
    kind, parts, context = node.text("kind").upper(), name_parts(node.this), session.context
    if kind not in ("", "DATABASE", "CATALOG", "SCHEMA"):
        return
    names_database = kind == "CATALOG" or (kind != "SCHEMA" and context.dialect.parser in ("snowflake", "tsql"))
    if len(parts) == 2:
        context.database, context.schema = parts
    elif names_database:
        context.database = parts[0]
        context.schema = {"snowflake": "public", "tsql": "dbo"}.get(context.dialect.parser)
    else:
        context.schema = parts[0]


def _set(session: Session, node: exp.Expr, scope: Scope) -> None:
    for item in node.expressions:
        if isinstance(item, exp.DeclareItem):
            names, value = item.this if isinstance(item.this, list) else [item.this], item.args.get("default")
            if isinstance(shape := item.args.get("kind"), exp.Schema):
                session.keep(names[0].name.lower(), Relation([Column(part.name) for part in shape.expressions]))
                continue
        elif isinstance(item.this, exp.EQ):
            names, value = item.this.this.expressions or [item.this.this], item.this.expression
        else:
            continue
        if names[0].name.lower() in ("search_path", "schema") and value:
            session.context.schema = value.name.split(",")[0].strip()
            continue
        context = session.context
        context.constants.pop(names[0].name.lower(), None)
        if value and value.is_string and not session.is_procedural:  # in a branch, it may not be the only value
            context.constants[names[0].name.lower()] = value.name
        if isinstance(value, exp.Subquery) and not value.unnest().args.get("kind"):
            column = _value_of_rows(resolve_query(value, scope))
        elif isinstance(item, exp.DeclareItem) or (value and _holds_data(value, session)):
            column = value_of(value, scope) if value else Column("")
        else:
            continue
        fields = fields_of(column, context.dialect) if len(names) > 1 else None
        for position, name in enumerate(names):
            _assign(session, name, fields.columns[position] if fields and position < fields.placed else column)


def _holds_data(value: exp.Expr, session: Session) -> bool:
    """Otherwise the statement may as well change a setting."""
    names = {part.name.lower() for column in value.find_all(exp.Column) for part in column.parts}
    return bool(value.find(exp.Query, exp.Parameter, exp.Placeholder) or names & session.context.variables.keys())


def _assign(session: Session, variable: exp.Expr, value: Column) -> None:
    # Snowflake sets `x` and reads `$x`, T-SQL writes `@x`, and BigQuery a bare `x`.
    has_sigil = isinstance(variable, exp.Parameter) or session.context.dialect.parser == "snowflake"
    key = ("@" if has_sigil else "") + variable.name.lower()
    session.context.variables[key] = (replace(value, name=variable.name), session.context.ledger)
    session.hold()


def _truncate(session: Session, node: exp.Expr, scope: Scope) -> None:
    for table in node.expressions:
        session.write(Write(session.context, table))


_HANDLERS: list[tuple[type | tuple[type, ...], Callable[[Session, exp.Expr, Scope], None]]] = [
    ((exp.Query, exp.Values, exp.Pivot), _select),
    ((exp.Create, exp.Cache), definitions.create),
    (exp.Insert, _insert),
    ((exp.Update, exp.Delete), lambda session, node, scope: session.write(writes.update_or_delete(node, scope))),
    (exp.Merge, lambda session, node, scope: session.write(writes.merge_into(node, scope))),
    (exp.MultitableInserts, _insert_many),
    (exp.Alter, definitions.alter),
    (exp.Comment, definitions.comment),
    (exp.Copy, transfers.copy),
    (exp.Export, transfers.export_data),
    (exp.Use, _use),
    ((exp.Set, exp.Declare), _set),
    (exp.Drop, definitions.drop),
    (exp.TruncateTable, _truncate),
    ((exp.Block, exp.IfBlock, exp.WhileBlock), _block),
]
