"""The SELECT statements that generated models are made of.

Each shape keeps a BIGINT key as its first column, and a column's name decides its type. So any two
tables can be joined or united, and no change breaks a model through types alone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from benchmarks.binder import Column, Columns

MEASURES = ("score", "total", "share", "margin", "bucket", "weight", "level", "ratio")


@dataclass(frozen=True)
class Table:
    """Something to select from: a CTE's name, or a call of `ref()` or `source()`."""

    name: str
    columns: Columns

    @property
    def key(self) -> str:
        return self.columns[0].name

    @property
    def values(self) -> list[str]:
        return [column.name for column in self.columns[1:]]

    def values_not_in(self, other: "Table") -> list[str]:
        return [column.name for column in self.columns[1:] if column not in other.columns]


class Dice(Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._serial = count(1)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def some(self, names: Sequence[str], most: int) -> list[str]:
        """Between half of `most` and all of it, as far as there are names, in their order."""
        chosen = self.sample(names, min(len(names), self.randint((most + 1) // 2, most)))
        return [name for name in names if name in chosen]

    def fresh_name(self) -> str:
        return f"{self.choice(MEASURES)}_{next(self._serial)}"


def select(items: Iterable[str], source: str, *clauses: str) -> str:
    return "\n".join(["select", "    " + ",\n    ".join(items), f"from {source}", *clauses])


def qualified(alias: str, names: Iterable[str]) -> list[str]:
    return [f"{alias}.{name}" for name in names]


def _kept(dice: Dice, table: Table) -> list[str]:
    return [table.key, *dice.some(table.values, 12)]


def _computed(dice: Dice, names: Sequence[str]) -> str:
    first, second = dice.choice(names), dice.choice(names)
    expression = dice.choice(
        [
            f"length(cast({first} as varchar))",
            f"case when {first} is null then 'missing' else cast({second} as varchar) end",
            f"md5(concat({first}, '-', {second}))",
            f"{first} is not null",
            first,
        ]
    )
    return f"{expression} as {dice.fresh_name()}"


def star(dice: Dice, table: Table) -> str:
    return select(["*"], table.name, f"where {dice.choice(table.values)} is not null")


def qualified_star(dice: Dice, table: Table) -> str:
    return select(["t.*", _computed(dice, qualified("t", table.values))], f"{table.name} as t")


def star_exclude(dice: Dice, table: Table) -> str:
    excluded = ", ".join(dice.some(table.values, 2))
    return select([f"* exclude ({excluded})", _computed(dice, table.values)], table.name)


def star_replace(dice: Dice, table: Table) -> str:
    replaced, tested = dice.choice(table.values), dice.choice(table.values)
    return select([f"* replace (case when {tested} is not null then {replaced} end as {replaced})"], table.name)


def star_rename(dice: Dice, table: Table) -> str:
    return select([f"* rename ({dice.choice(table.values)} as {dice.fresh_name()})"], table.name)


def columns_regex(dice: Dice, table: Table) -> str:
    prefixes = dict.fromkeys(name.partition("_")[0] for name in dice.some(table.values, 6))
    return select([f"columns('^({table.key}$|{'|'.join(prefixes)})')"], table.name)


def bare_columns(dice: Dice, table: Table) -> str:
    ordering = [f"order by {dice.choice([*table.values, '2'])}"] if dice.chance(0.2) else []
    return select([*_kept(dice, table), _computed(dice, table.values)], table.name, *ordering)


def qualified_columns(dice: Dice, table: Table) -> str:
    items = [*qualified("t", _kept(dice, table)), _computed(dice, qualified("t", table.values))]
    return select(items, f"{table.name} as t")


def unused_columns(dice: Dice, table: Table) -> str:
    inner = _kept(dice, table)
    outer = [table.key, *dice.some(inner[1:], 6)]
    return select(outer, f"(select {', '.join(inner)}, {_computed(dice, table.values)} from {table.name}) as t")


def aggregate(dice: Dice, table: Table) -> str:
    keys = [table.key, *dice.some(table.values, 4)]
    ordinals = ", ".join(str(position + 1) for position in range(len(keys)))
    measures = [
        f"{function}({dice.choice(table.values)}) as {dice.fresh_name()}" for function in ("max", "min", "count")
    ]
    having = [f"having count({dice.choice(table.values)}) > 0"] if dice.chance(0.3) else []
    grouping = dice.choice([", ".join(keys), ordinals, "all"])
    return select([*keys, *measures], table.name, f"group by {grouping}", *having)


def _window(dice: Dice, table: Table) -> str:
    return f"(partition by {table.key} order by {dice.choice(table.values)} desc)"


def window(dice: Dice, table: Table) -> str:
    lag, name = f"lag({dice.choice(table.values)}) over", dice.fresh_name()
    if dice.chance(0.3):
        return select(["*", f"{lag} w as {name}"], table.name, f"window w as {_window(dice, table)}")
    return select([*_kept(dice, table), f"{lag} {_window(dice, table)} as {name}"], table.name)


def qualify(dice: Dice, table: Table) -> str:
    return select(["*"], table.name, f"qualify row_number() over {_window(dice, table)} = 1")


def lateral_alias(dice: Dice, table: Table) -> str:
    name = dice.fresh_name()
    first = f"length(cast({dice.choice(table.values)} as varchar)) as {name}"
    second = f"{name} * 2 as {dice.fresh_name()}"
    return select([*_kept(dice, table), first, second], table.name, f"where {name} > 0")


def union_of_copies(dice: Dice, table: Table) -> str:
    tested = dice.choice(table.values)
    halves = (select(["*"], table.name, f"where {tested} {test}") for test in ("is null", "is not null"))
    return "\nunion all\n".join(halves)


def alias_list(dice: Dice, table: Table) -> str:
    aliases = ", ".join(dice.fresh_name() for _ in table.columns[: dice.randint(1, 3)])
    return select(["*"], f"(select * from {table.name}) as t({aliases})")


def struct(dice: Dice, table: Table) -> str:
    name = dice.fresh_name()
    packed = f"{{'head': {dice.choice(table.values)}, 'tail': {dice.choice(table.values)}}} as {name}"
    items = [dice.choice(["*", f"* exclude ({name})"]), f"{name}.head as {dice.fresh_name()}"]
    return select(items, f"(select *, {packed} from {table.name}) as t")


def _join_on(dice: Dice, left: Table, right: Table) -> str:
    kind = dice.choice(["left", "inner"])
    return f"{left.name} as a\n{kind} join {right.name} as b on a.{left.key} = b.{right.key}"


def join_qualified(dice: Dice, left: Table, right: Table) -> str:
    items = [*qualified("a", _kept(dice, left)), *qualified("b", dice.some(right.values_not_in(left), 4))]
    return select(items, _join_on(dice, left, right))


def join_bare(dice: Dice, left: Table, right: Table) -> str:
    bare = [*dice.some(left.values_not_in(right), 8), *dice.some(right.values_not_in(left), 4)]
    return select([f"a.{left.key}", *bare, _computed(dice, qualified("b", right.values))], _join_on(dice, left, right))


def join_star(dice: Dice, left: Table, right: Table) -> str:
    return select(["a.*", *qualified("b", dice.some(right.values_not_in(left), 3))], _join_on(dice, left, right))


def join_using(dice: Dice, left: Table, right: Table) -> str:
    shared = [column.name for column in left.columns if column in right.columns]
    if 0 < len(shared) <= 3 and len(left.columns + right.columns) < 30:
        return select(["*"], left.name, f"left join {right.name} using ({', '.join(shared)})")
    items = ", ".join([f"r.{right.key} as {left.key}", *dice.some(right.values_not_in(left), 3)])
    return select(["*"], left.name, f"left join (select {items} from {right.name} as r) as b using ({left.key})")


def in_subquery(dice: Dice, left: Table, right: Table) -> str:
    return select(["*"], left.name, f"where {left.key} in (select {_inner(right.key, left)} from {right.name} as b)")


def _inner(name: str, outer: Table) -> str:
    return f"b.{name}" if name in (outer.key, *outer.values) else name


def shadowing_subquery(dice: Dice, left: Table, right: Table) -> str:
    return select(["*"], left.name, f"where {left.key} in (select {right.key} from {right.name})")


def correlated_subquery(dice: Dice, left: Table, right: Table) -> str:
    matching = f"from {right.name} as b where b.{right.key} = a.{left.key}"
    value = _inner(dice.choice(right.values), left)
    if dice.chance(0.5):
        return select(["a.*"], f"{left.name} as a", f"where exists (select 1 {matching} and {value} is not null)")
    scalar = f"(select max({value}) {matching}) as {dice.fresh_name()}"
    return select([*qualified("a", _kept(dice, left)), scalar], f"{left.name} as a")


def _lined_up(dice: Dice, wanted: Iterable[Column], table: Table) -> str:
    """Select a column of the same type for each wanted one."""
    items = []
    for name, type_ in wanted:
        alike = [column.name for column in table.columns if column.type == type_]
        items.append(name if name in alike else f"{dice.choice(alike or [f'cast(null as {type_})'])} as {name}")
    return select(items, table.name)


def union_of_lists(dice: Dice, left: Table, right: Table) -> str:
    kept = _kept(dice, left)
    wanted = [column for column in left.columns if column.name in kept]
    return f"{select(kept, left.name)}\nunion all\n{_lined_up(dice, wanted, right)}"


def union_of_stars(dice: Dice, left: Table, right: Table) -> str:
    lined_up = _lined_up(dice, left.columns, right)
    return f"select * from {left.name}\nunion all\nselect * from (\n{lined_up}\n) as b"


def union_by_name(dice: Dice, left: Table, right: Table) -> str:
    items = ["*"] if len(left.columns + right.columns) < 30 else [right.key, *dice.some(right.values, 3)]
    return f"select * from {left.name}\nunion all by name\n{select(items, right.name)}"


# Each shape with its weight: plain column lists and joins are most of any real project.
OVER_ONE_TABLE: dict[Callable[[Dice, Table], str], int] = {
    bare_columns: 8,
    qualified_columns: 3,
    aggregate: 3,
    star: 3,
    qualified_star: 2,
    window: 2,
    unused_columns: 2,
    star_exclude: 1,
    star_replace: 1,
    star_rename: 1,
    columns_regex: 1,
    qualify: 1,
    lateral_alias: 1,
    union_of_copies: 1,
    alias_list: 1,
    struct: 1,
}
OVER_TWO_TABLES: dict[Callable[[Dice, Table, Table], str], int] = {
    join_qualified: 6,
    join_star: 4,
    join_bare: 3,
    join_using: 3,
    correlated_subquery: 2,
    in_subquery: 1,
    shadowing_subquery: 1,
    union_of_lists: 1,
    union_of_stars: 1,
    union_by_name: 1,
}
# When a column of these goes, DuckDB may bind them all the same, to other data. DataLineage says that they break.
QUIETLY_WRONG_SHAPES = ("alias_list", "shadowing_subquery", "star_rename")
SHAPES = sorted(shape.__name__ for shape in (*OVER_ONE_TABLE, *OVER_TWO_TABLES))
