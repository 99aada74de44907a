"""Statements that change a table's rows: INSERT, UPDATE, DELETE and MERGE."""

from __future__ import annotations

from msgspec.structs import replace
from sqlglot import exp

from datalineage.graph.facts import ANY_COLUMN
from datalineage.sql.context import Context, Unsupported, line_of, name_parts
from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.joins import add_tables
from datalineage.sql.relations import Column, Origin, Origins, Relation, merge, through, uncertain, unnamed
from datalineage.sql.scope import Scope


class Write:
    """What a statement puts into one table."""

    def __init__(self, context: Context, table: exp.Expr) -> None:
        self.context = context
        self.node = table
        self.line = line_of(table)
        self.table = context.table(name_parts(table))
        temporary = context.temporary.get(self.table.node_id.lower())
        self.existing = temporary.relation if temporary else context.relation_of(self.table)
        self.columns: list[Column] = []
        self.steering: list[Origin] = []

    def result(self) -> Relation:
        return Relation(self.columns, steering=merge(self.steering))

    def expose(self, scope: Scope) -> None:
        """Let the statement's expressions read the table that it writes."""
        alias = self.node.args.get("alias")
        assert isinstance(self.node, exp.Table)
        keys = tuple(map(self.context.key, [alias.this] if alias else self.node.parts))
        scope.add(keys, self.existing)

    def assign(self, name: str, origins: Origins, line: int | None) -> None:
        """Set a column that the statement names."""
        known = self.existing.named(name.lower()) or []
        column = next((other for other in known if other.name == name), known[0] if known else None)
        borne = column.origins if column else [replace(star, column=name) for star in self.existing.stars]
        self.context.ledger.demands += [
            Origin(origin.table, origin.column, "mention", "written", line)
            for origin in borne
            if origin.binding == "star"
        ]
        self.columns.append(Column(column.name if column else name, unnamed(origins)))

    def insert(self, rows: Relation, names: list[exp.Expr], skipped: frozenset[str] = frozenset()) -> None:
        """Rows go in by position: under `names`, or else into all columns but the `skipped` ones."""
        self.steering += rows.steering
        self.context.same_width(rows.stars, () if names else self.existing.stars, self.line)
        if names:
            unplaced = uncertain(Relation(rows.columns[rows.placed :], rows.stars, rows.rest).values())
            for position, name in enumerate(names):
                origins = rows.columns[position].origins if position < rows.placed else unplaced
                self.assign(name.name, origins, line_of(name))
            return
        targets = [
            column for column in self.existing.columns[: self.existing.placed] if column.name.lower() not in skipped
        ]
        sure = min(len(targets), rows.placed)
        self.columns += [Column(t.name, unnamed(c.origins)) for t, c in zip(targets[:sure], rows.columns, strict=False)]
        self.steering += merge(*(unnamed(column.origins) for column in rows.columns[sure:]), rows.unplaced())

    def insert_by_name(self, rows: Relation, driven_by_target: bool) -> None:
        """Each column goes to its namesake, so both tables' names matter although the code spells neither."""
        self.steering += rows.steering
        scope = Scope(self.context)
        driver = self.existing if driven_by_target and self.existing.complete else rows
        for column in driver.columns:
            found = scope.member(rows, exp.to_identifier(column.name, quoted=True), self.line)
            self.assign(column.name, found.origins, self.line)
        self.context.same_width(self.existing.stars if driven_by_target else rows.stars, (), self.line)
        if not driver.complete:
            self.steering += rows.rest or ()
            tables = [*(star.table for star in rows.stars if not star.listed), self.table.node_id]
            self.steering += [Origin(table, ANY_COLUMN, "identity", "name", self.line, False) for table in tables]

    def update(self, assignments: list[exp.Expr], scope: Scope) -> None:
        for assignment in assignments:
            if not isinstance(assignment, exp.EQ):
                raise Unsupported("this form of SET")
            left, right = assignment.this, assignment.expression
            if isinstance(left, exp.Tuple) and isinstance(right, exp.Query):
                self.insert(self.context.query(right, scope), left.expressions)
                continue
            pairs = (
                zip(left.expressions, right.expressions, strict=False)
                if isinstance(left, exp.Tuple)
                else [(left, right)]
            )
            for target, value in pairs:
                reference = target.find(exp.Column) or target
                parts = reference.parts if isinstance(reference, exp.Column) else [reference]
                # `set t.a = 1` and `set address.city = 'x'` look alike.
                column = next((p for n, p in enumerate(parts[:-1], 1) if not scope.source(parts[:n])), parts[-1])
                self.assign(column.name, value_of(value, scope).origins, line_of(target))


def insert(node: exp.Expr, scope: Scope, rows: Relation | None = None) -> Write:
    table, names = listed_columns(node.this)
    alias = table.args.get("alias")
    names = names or (alias.columns if alias else [])
    write = Write(scope.context, table)
    source = node.expression or node.args.get("source")
    if source is not None:
        rows = scope.context.query(source, scope)
    partition = table.args.get("partition") or node.args.get("partition")
    keys = partition.expressions if isinstance(partition, exp.Partition) else []
    fixed = [key.this for key in keys if isinstance(key, exp.EQ)]
    for key in fixed:
        write.assign(key.name, (), line_of(key))
    dynamic = [key for key in keys if not isinstance(key, exp.EQ)]
    if rows is not None and node.args.get("by_name"):
        write.insert_by_name(rows, driven_by_target=False)
    elif rows is not None:
        missing = [key for key in dynamic if names and key.name.lower() not in {name.name.lower() for name in names}]
        write.insert(rows, [*names, *missing], frozenset(key.name.lower() for key in fixed))
    for key in dynamic:
        write.assign(key.name, (), line_of(key))

    inner = Scope(scope.context, scope)
    write.expose(inner)
    write.steering += origins_of([node.args.get("where")], inner, "filter")
    if conflict := node.args.get("conflict"):
        inner.sources.append(
            ((scope.context.key(exp.to_identifier("excluded")),), Relation(list(write.columns), rest=()))
        )
        write.steering += origins_of(conflict.args.get("conflict_keys") or [], inner, "join")
        write.steering += origins_of([conflict.args.get("where")], inner, "filter")
        write.update(conflict.expressions, inner)
    origins_of([node.args.get("returning")], inner, "mention")
    return write


def update_or_delete(node: exp.Expr, scope: Scope) -> Write:
    source = node.args.get("from_")
    others: list[exp.Expr] = [source.this] if source else list(node.args.get("using") or [])
    target = node.this
    if node.args.get("tables"):
        target, others = node.args["tables"][0], [*([node.this] if node.this else []), *others]
    # T-SQL, and Redshift at times, name the target again among the tables joined.
    again = [
        t
        for other in others
        for t in other.find_all(exp.Table)
        if not t.find_ancestor(exp.Select) and _is_target(t, target)
    ]
    write = Write(scope.context, again[0] if again else target)
    if not again:
        write.expose(scope)
    add_tables(None, target.args.get("joins") or [], scope)
    for other in others:
        add_tables(other, [], scope)
    write.steering += merge(*(relation.steering for relation in scope.visible))
    write.steering += origins_of([node.args.get("where")], scope, "filter")
    if isinstance(node, exp.Update):
        write.update(node.expressions, scope)
    origins_of([node.args.get("returning")], scope, "mention")
    return write


def _is_target(table: exp.Table, target: exp.Expr) -> bool:
    if table.alias and not target.args.get("db") and table.alias.lower() == target.name.lower():
        return True
    return not target.alias and not table.alias and name_parts(table) == name_parts(target)


def merge_into(node: exp.Expr, scope: Scope) -> Write:
    write = Write(scope.context, node.this)
    unmatched = Scope(scope.context, scope)
    add_tables(node.args["using"], [], unmatched)
    source = unmatched.everything()
    matched = Scope(scope.context, scope)
    write.expose(matched)
    matched.sources += unmatched.sources
    matched.visible += unmatched.visible
    write.steering += merge(source.steering, origins_of([node.args.get("on")], matched, "join"))
    for name in node.args.get("using_cond") or []:
        pair = [matched.member(side, name, line_of(name)).origins for side in (write.existing, source)]
        write.steering += through(merge(*pair), "join")

    for when in node.args["whens"].expressions:
        action = when.args["then"]
        clause = unmatched if isinstance(action, exp.Insert) else matched
        write.steering += origins_of([when.args.get("condition"), action.args.get("where")], clause, "filter")
        if isinstance(action, exp.Update):
            if all(item.is_star for item in action.expressions):
                write.insert_by_name(source, driven_by_target=True)
            else:
                write.update(action.expressions, clause)
        elif isinstance(action, exp.Insert):
            names = action.this.expressions if isinstance(action.this, exp.Tuple) else []
            if isinstance(action.this, exp.Star):
                write.insert_by_name(source, driven_by_target=True)
            elif isinstance(action.expression, exp.Tuple):
                write.insert(Relation([value_of(value, clause) for value in action.expression.expressions]), names)
            else:
                write.insert(source, names)
    return write


def listed_columns(target: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    """The table and the column list of `t (a, b)`."""
    if not isinstance(target, exp.Schema):
        return target, []
    return target.this, [item for item in target.expressions if isinstance(item, (exp.Identifier, exp.ColumnDef))]
