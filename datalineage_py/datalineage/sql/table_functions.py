"""Functions that make rows: UNNEST, FLATTEN, EXPLODE and the rest."""

from __future__ import annotations

from msgspec.structs import replace
from sqlglot import exp

from datalineage.sql.context import line_of, name_parts
from datalineage.sql.expressions import origins_of, value_of
from datalineage.sql.nested import element_of, fields_of, is_map, is_scalar
from datalineage.sql.relations import Column, Origins, Relation, merge, side_by_side, through, uncertain, unnamed
from datalineage.sql.scope import Scope

GENERATORS = (exp.Explode, exp.Inline)
_GIVE_SCALARS = (exp.Split, exp.GenerateSeries, exp.GenerateDateArray, exp.GenerateTimestampArray, exp.RegexpExtractAll)
_SCALARS = "array<text>"  # what matters is that the elements have no fields
_CHANGE_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_FLATTEN_COLUMNS = ["seq", "key", "path", "index", "value", "this"]
_FILE_READERS = frozenset(
    [
        "read_parquet",
        "read_csv",
        "read_csv_auto",
        "read_json",
        "read_json_auto",
        "read_ndjson",
        "parquet_scan",
        "delta_scan",
        "iceberg_scan",
        "read_files",
    ]
)
# None stands for the alias of the call, or else the function's name.
_KNOWN_COLUMNS: dict[str, list[str | None]] = {
    "generate_series": [None],
    "range": [None],
    "generator": [],
    "numbers": ["number"],
    "regexp_split_to_table": [None],
    "string_to_table": [None],
    "string_split": ["value"],
    "split_to_table": ["seq", "index", "value"],
    "strtok_split_to_table": ["seq", "index", "value"],
    **{f"{json}_each{text}": ["key", "value"] for json in ("json", "jsonb") for text in ("", "_text")},
    **{f"{json}_array_elements{text}": ["value"] for json in ("json", "jsonb") for text in ("", "_text")},
}


def generated_rows(call: exp.Expr, names: list[str], alias: str, scope: Scope) -> Relation:
    """`names` and `alias` are those written after the call."""
    dialect = scope.context.dialect
    if isinstance(call, exp.Unnest):
        relation = unnest([part for array in call.expressions for part in _arrays(array, scope)], names, alias, scope)
        offset = call.args.get("offset")
        if offset:
            name = offset.name if isinstance(offset, exp.Expr) else "ordinality"
            relation = side_by_side([relation, Relation([Column(name, _inputs(relation))])])
    elif isinstance(call, GENERATORS) and dialect.parser == "snowflake":
        origins = origins_of([call], scope, "transformation")
        relation = Relation([Column(name, origins) for name in names or _FLATTEN_COLUMNS])
    elif isinstance(call, exp.Stack) and call.this.is_int:
        relation = _stack(call, names, scope)
    elif isinstance(call, GENERATORS):
        relation = _explode(call, names, scope)
    else:
        return _other_function(call, names, alias, scope)
    return relation.steered(through(_inputs(relation), "join"))


def _inputs(relation: Relation) -> Origins:
    return merge(relation.values(), *(column.origins for column in relation.hidden))


def _arrays(node: exp.Expr, scope: Scope) -> list[Column]:
    """The array to unnest, or the keys and the values of a map that is built on the spot."""
    if isinstance(node, (exp.Map, exp.VarMap)) and node.args.get("values"):
        return [replace(value_of(node.args[part], scope), data_type=_SCALARS) for part in ("keys", "values")]
    array = value_of(node, scope)
    is_literal = isinstance(node, exp.Array) and not node.find(exp.Column, exp.Struct, exp.Tuple, exp.Query)
    return [replace(array, data_type=_SCALARS) if is_literal or isinstance(node, _GIVE_SCALARS) else array]


def _stack(call: exp.Expr, names: list[str], scope: Scope) -> Relation:
    """`stack(n, ...)` deals its arguments into n rows."""
    values = [value_of(argument, scope) for argument in call.expressions]
    width = len(names) or -(-len(values) // max(int(call.this.name), 1))
    dealt = [through(merge(*(value.origins for value in values[n::width])), "transformation") for n in range(width)]
    return Relation([Column(names[n] if names else f"col{n}", origins) for n, origins in enumerate(dealt)])


def unnest(arrays: list[Column], names: list[str], alias: str, scope: Scope) -> Relation:
    dialect = scope.context.dialect
    elements = [element_of(array, dialect, alias or "unnest") for array in arrays]
    if dialect.paths_in_from and len(elements) == 1:
        # The one name stands for the element, and for the row of its fields.
        element = replace(elements[0], name=names[0] if names else alias)
        if fields := fields_of(element, dialect):
            return Relation(fields.columns, fields.stars, fields.rest, hidden=[element])
        return Relation([element], rest=None if is_scalar(element, dialect) else element.origins)
    columns: list[Column] = []
    is_sure = True
    for array, element in zip(arrays, elements, strict=True):
        fields = fields_of(element, dialect) if dialect.unnest_spreads_structs else None
        if fields is not None:
            columns += fields.columns
        elif is_map(array, dialect):
            columns += [Column("key", element.origins), Column("value", element.origins)]
        else:
            columns.append(element)
            is_sure = is_sure and (is_scalar(element, dialect) or not dialect.unnest_spreads_structs)
    if names:
        return _called(columns, names)
    return Relation(columns, rest=None if is_sure else merge(*(element.origins for element in elements)))


def _explode(call: exp.Expr, names: list[str], scope: Scope) -> Relation:
    dialect = scope.context.dialect
    array, *values = _arrays(call.this, scope)
    element = element_of(array, dialect, "col")
    if isinstance(call, exp.Inline):
        fields = fields_of(element, dialect)
        if fields is None and not names:
            return Relation(rest=element.origins)
        columns = list(fields.columns) if fields else [element]
    elif values or is_map(array, dialect):
        columns = [Column("key", element.origins), element_of(values[0] if values else array, dialect, "value")]
    else:
        columns = [element]
    if isinstance(call, exp.Posexplode):
        columns.insert(0, Column("pos", element.origins))
    if names:
        return _called(columns, names)
    may_be_map = array.data_type is None and columns[-1] is element
    return Relation(columns, hidden=[Column(name, element.origins) for name in ("key", "value") if may_be_map])


def _called(columns: list[Column], names: list[str]) -> Relation:
    if len(names) == len(columns):
        pairs = zip(columns, names, strict=True)
        return Relation([replace(c, name=name, key=None, origins=unnamed(c.origins)) for c, name in pairs])
    origins = Relation(columns).values()
    is_one_input = len({column.origins for column in columns}) == 1
    return Relation([Column(name, origins if is_one_input else uncertain(origins)) for name in names])


def _other_function(call: exp.Expr, names: list[str], alias: str, scope: Scope) -> Relation:
    context, line = scope.context, line_of(call)
    function = call.name if isinstance(call, exp.Anonymous) else call.sql(context.dialect.parser).split("(")[0]
    function = function.lower()
    if function in _FILE_READERS:
        paths = call.this if isinstance(call.this, exp.Expr) else next(iter(call.expressions), None)
        literals = paths.expressions if isinstance(paths, exp.Array) else [paths] if paths else []
        if literals and all(path.is_string for path in literals):
            return side_by_side([context.read((path.name,), line) for path in literals])
    if function in ("query_table", "table_changes") and call.expressions and call.expressions[0].is_string:
        rows = _table_argument(exp.to_table(call.expressions[0].name, dialect=context.dialect.parser), scope)
        changes = [Column(name) for name in _CHANGE_COLUMNS if function == "table_changes"]
        return side_by_side([rows, Relation(changes)])

    tables = [table for table in call.find_all(exp.Table) if table.find_ancestor(exp.Func, exp.Query) is call]
    if tables:
        # A function of whole tables, such as ML.PREDICT, may need any of their columns.
        inputs = side_by_side([_table_argument(table, scope) for table in tables])
        context.report("sql_not_supported", f"What {function.upper()} does with its table is not known.", line)
        context.opaque({origin.table for origin in inputs.values()}, line)
        return Relation(rest=uncertain(inputs.values()), steering=inputs.steering)

    origins = origins_of([call.parent if isinstance(call.parent, exp.Dot) else call], scope, "transformation")
    declared = [part.name for part in call.find_all(exp.OpenJSONColumnDef, exp.JSONColumnDef) if part.name]
    known = ["key", "value", "type"] if function == "openjson" else _KNOWN_COLUMNS.get(function)
    steering = through(origins, "join")
    if not (names or declared) and known is None:
        if not origins:
            context.report("sql_dynamic", f"The function {function} may read tables of its own.", line, blind=True)
        return Relation(rest=origins, steering=steering, hidden=[Column(alias, origins)] if alias else [])
    columns = [Column(name or alias or function, origins) for name in names or declared or known or []]
    hidden = [Column(name, origins) for name in {alias, function} - {c.name for c in columns} if len(columns) == 1]
    return Relation(columns, steering=steering, hidden=hidden)


def _table_argument(table: exp.Table, scope: Scope) -> Relation:
    cte = None if table.db else scope.ctes.get(scope.context.key(table.this))
    return scope.context.include(cte) if cte else scope.context.read(name_parts(table), line_of(table))
