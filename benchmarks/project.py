"""A seeded, layered dbt project, held in memory."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, TypeVar

from benchmarks.binder import Binder, Column, Columns, quote
from benchmarks.engine import EPHEMERAL_PREFIX
from benchmarks.shapes import OVER_ONE_TABLE, OVER_TWO_TABLES, SHAPES, Dice, Table

Shape = TypeVar("Shape", bound=Callable[..., str])

PROJECT = "generated"
DATABASE = "warehouse"
MODEL_SCHEMA = "main"
SOURCE_SCHEMA = "raw"
LOADER = "fivetran"
TEAMS = ("finance", "growth", "logistics", "product", "risk", "support")
ENTITIES = (
    "order",
    "user",
    "payment",
    "product",
    "shipment",
    "invoice",
    "ticket",
    "campaign",
    "store",
    "visit",
)
ATTRIBUTES = {
    "BIGINT": ("quantity", "amount_cents", "tax_cents", "discount_cents", "attempts", "priority"),
    "VARCHAR": ("status", "country", "currency", "channel", "email", "category", "note"),
    "TIMESTAMP": ("created_at", "updated_at", "closed_at"),
    "BOOLEAN": ("is_active", "is_test"),
}

# Tuned so that 2,000 models have about half a million ancestor-descendant pairs.
STAGING_SHARE = 0.15
LAYERS_ABOVE_STAGING = 12
MART_LAYERS = 3
PARENT_COUNTS = (1, 2, 2, 3, 3, 4)
CHANCE_OF_PREVIOUS_LAYER = 0.67


@dataclass
class Source:
    name: str
    columns: Columns

    @property
    def unique_id(self) -> str:
        return f"source.{PROJECT}.{SOURCE_SCHEMA}.{self.name}"

    @property
    def call(self) -> str:
        return f"source('{SOURCE_SCHEMA}', '{self.name}')"

    @property
    def relation(self) -> str:
        return quote(DATABASE, SOURCE_SCHEMA, self.name)


@dataclass
class Model:
    name: str
    folder: str
    parents: "list[Source | Model]"
    code: str
    columns: Columns
    config: dict[str, Any]
    key_tests: list[str] = field(default_factory=list)

    @property
    def unique_id(self) -> str:
        return f"model.{PROJECT}.{self.name}"

    @property
    def call(self) -> str:
        return f"ref('{self.name}')"

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}.sql"

    @property
    def properties_path(self) -> str:
        return f"models/{self.folder}/_models.yml"

    @property
    def alias(self) -> str:
        return str(self.config.get("alias", self.name))

    @property
    def ephemeral(self) -> bool:
        return bool(self.config["materialized"] == "ephemeral")

    @property
    def relation(self) -> str:
        """What `ref()` compiles to."""
        return EPHEMERAL_PREFIX + self.alias if self.ephemeral else quote(DATABASE, MODEL_SCHEMA, self.alias)


@dataclass
class Exposure:
    name: str
    type: str
    maturity: str
    team: str
    parents: list[Model]


@dataclass
class Project:
    """Each model comes after its parents."""

    sources: list[Source]
    models: list[Model]
    exposures: list[Exposure]

    def ancestors(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {source.unique_id: set() for source in self.sources}
        for model in self.models:
            parents = {parent.unique_id for parent in model.parents}
            found[model.unique_id] = parents.union(*(found[parent] for parent in parents))
        return found


def jinja(node: Source | Model) -> str:
    return "{{ " + node.call + " }}"


def team_owner(team: str) -> dict[str, str]:
    return {"name": f"{team.title()} team", "email": f"{team}@example.com"}


def generate(models: int, seed: int = 0, without: Collection[str] = ()) -> Project:
    """The same arguments give the same project. `without` names shapes of SQL to leave out."""
    if models < 2:
        raise ValueError("A project needs at least 2 models")
    if unknown := set(without) - set(SHAPES):
        raise ValueError(f"Unknown shapes {sorted(unknown)}; choose from {SHAPES}")
    dice = Dice(seed)
    author = _Author(dice, without)
    sources = [_source(dice, number) for number in range(max(2, round(models * STAGING_SHARE)))]
    made = [author.model(f"stg_{source.name}", "staging", [source]) for source in sources]
    previous_layer = made[:]
    remaining = models - len(made)
    for layers_left in range(LAYERS_ABOVE_STAGING, 0, -1):
        prefix, folder = ("fct", "marts") if layers_left <= MART_LAYERS else ("int", "intermediate")
        layer = [
            author.model(
                f"{prefix}_{dice.choice(ENTITIES)}s_{len(made) + number}",
                folder,
                _parents(dice, previous_layer, made),
            )
            for number in range(remaining // layers_left)
        ]
        remaining -= len(layer)
        made += layer
        previous_layer = layer or previous_layer
    marts = [model for model in made if model.folder.startswith("marts")]
    return Project(sources, made, [_exposure(dice, number, marts) for number in range((len(marts) + 9) // 10)])


def _source(dice: Dice, number: int) -> Source:
    entity, *related = dice.sample(ENTITIES, 3)
    attributes = [Column(name, type_) for type_, names in ATTRIBUTES.items() for name in names]
    keys = [Column(f"{name}_id", "BIGINT") for name in (entity, *related)]
    return Source(f"{entity}s_{number}", (*keys, *dice.sample(attributes, dice.randint(4, 12))))


def _parents(dice: Dice, previous_layer: list[Model], earlier: list[Model]) -> list[Source | Model]:
    drawn = [
        dice.choice(previous_layer if dice.chance(CHANCE_OF_PREVIOUS_LAYER) else earlier)
        for _ in range(dice.choice(PARENT_COUNTS))
    ]
    return list({model.name: model for model in drawn}.values())


def _exposure(dice: Dice, number: int, marts: list[Model]) -> Exposure:
    type_ = dice.choice(["dashboard", "dashboard", "ml", "application"])
    parents = dice.sample(marts, min(len(marts), dice.randint(1, 3)))
    return Exposure(f"{type_}_{number}", type_, dice.choice(["high", "medium", "low"]), dice.choice(TEAMS), parents)


class _Author:
    """Writes models as chains of CTEs, and asks DuckDB for the columns of each link."""

    def __init__(self, dice: Dice, without: Collection[str]) -> None:
        self._dice = dice
        self._without = without
        self._binder = Binder()

    def model(self, name: str, folder: str, parents: list[Source | Model]) -> Model:
        dice, team = self._dice, self._dice.choice(TEAMS)
        materialized = "table" if folder == "marts" else dice.choices(["view", "table", "ephemeral"], [3, 6, 1])[0]
        config: dict[str, Any] = {"materialized": materialized}
        if dice.chance(0.1):
            config["alias"] = f"{team}_{name}"
        if dice.chance(0.7):
            config["group"] = team
        if dice.chance(0.3):
            config["meta"] = {"owner": f"analyst{dice.randint(1, 20)}@example.com", "team": team}
        code, columns = self._write(parents)
        # dbt lists parents, and inlines ephemerals, in the order in which the code names them.
        parents = sorted(parents, key=lambda parent: code.index(jinja(parent)))
        model = Model(name, f"{folder}/{team}", parents, code, columns, config)
        if not model.ephemeral and dice.chance(0.25):
            model.key_tests = ["not_null", "unique"]
        return model

    def _write(self, parents: list[Source | Model]) -> tuple[str, Columns]:
        dice = self._dice
        ctes: dict[str, str] = {}
        tables = [Table(jinja(parent), parent.columns) for parent in parents]
        if dice.chance(0.5):
            ctes = {parent.name: f"select * from {jinja(parent)}" for parent in parents}
            tables = [Table(parent.name, parent.columns) for parent in parents]
        result, *others = tables
        steps: list[Table | None] = [*others, *[None] * dice.randint(0 if others else 1, 2)]
        dice.shuffle(steps)
        for number, other in enumerate(steps, 1):
            if other:
                query, inputs = self._draw(OVER_TWO_TABLES)(dice, result, other), [result, other]
            else:
                query, inputs = self._draw(OVER_ONE_TABLE)(dice, result), [result]
            result = Table(f"step_{number}", self._bind(query, inputs))
            ctes[result.name] = query
        last = f"select * from {result.name}" if dice.chance(0.4) else ctes.pop(result.name)
        definitions = ",\n\n".join(f"{name} as (\n{indent(query, '    ')}\n)" for name, query in ctes.items())
        return f"with {definitions}\n\n{last}" if ctes else last, result.columns

    def _draw(self, weights: dict[Shape, int]) -> Shape:
        shapes = [shape for shape in weights if shape.__name__ not in self._without]
        return self._dice.choices(shapes, [weights[shape] for shape in shapes])[0]

    def _bind(self, query: str, inputs: list[Table]) -> Columns:
        for number, table in enumerate(inputs):
            self._binder.create_table(f"input_{number}", table.columns)
            query = re.sub(rf"{re.escape(table.name)}(?!\w)", f"input_{number}", query)
        return self._binder.bind(query)
