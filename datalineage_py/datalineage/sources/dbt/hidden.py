"""Guesses about code whose SQL cannot be had: any word in it may be a column, and any name a table."""

from __future__ import annotations

import re

from datalineage.graph.facts import Columns, Edge, Facts, Flow, Use, opaque_flow
from datalineage.sources.dbt import jinja
from datalineage.sources.dbt.declared import referenced
from datalineage.sources.dbt.manifest import Resource
from datalineage.sources.dbt.tables import ProjectTables
from datalineage.sources.dbt.words import columns_named, strings_in

_QUALIFIED_TABLE = re.compile(r"""\b(?:from|join|into|update|table|on)\s+(?:\{\{[^{}]*\}\}|[\w"`.])+\.["`]?(\w+)""")
_STAR = re.compile(r"(?:\bselect(?:\s+distinct)?|,)\s*(?:\w+\.)?\*", re.IGNORECASE)


def guessed_facts(
    resource: Resource, tables: ProjectTables, texts: list[str], inputs: list[Columns], seen: list[Flow], note: str
) -> Facts:
    """Uncertain uses of `inputs` beyond those `seen`, and opaque ones of other tables that the texts name."""
    node_id, file, facts = resource.unique_id, resource.original_file_path, Facts()
    named = {(f.parent_id, u.column.lower()) for f in seen for u in f.uses if u.binding == "name" and u.certain}
    words = [jinja.TABLE_CALL.sub(" ", text) for text in texts]
    for table in inputs:
        names = [name for name in columns_named(words, table) if (table.node_id, name.lower()) not in named]
        if uses := [Use(name, None, "filter", line=_line_of(name, resource), certain=False) for name in names]:
            facts.flows.append(Flow(table.node_id, node_id, node_id, uses, file, note))
    for table_id in _tables_named(texts, tables):
        if all(table.node_id != table_id for table in inputs):
            facts.edges.append(Edge(table_id, node_id, "reads", "parsed", file, certain=False))
            facts.flows.append(opaque_flow(table_id, node_id, note, file))
    return facts


def jinja_facts(resource: Resource, code: str, tables: ProjectTables, inputs: list[Columns], seen: list[Flow]) -> Facts:
    """For what ran, or did not run, when `code` was compiled."""
    facts, macro_text = Facts(), tables.macros.text(resource)
    own, macros = jinja.traits(code), jinja.traits(macro_text)
    if not (own.branches or own.queries or macros.branches or macros.queries):
        return facts
    plain = jinja.without_comments(code)
    arguments = jinja.TAG.findall(plain) + list(strings_in(resource.test_metadata and resource.test_metadata.kwargs))
    branches, in_macros = jinja.branches_by_run(plain), jinja.branches_by_run(macro_text)
    if branches or in_macros:
        note, rendered = "in a Jinja branch that was not compiled", " ".join(jinja.TAG.findall(" ".join(branches)))
        texts = [*branches, *in_macros, tables.macros.text_called_in(rendered, resource)]
        if in_macros or re.search(r"\{\{(?!-?\s*(?:this|ref|source)\b)", rendered):
            texts += arguments
        facts.extend(guessed_facts(resource, tables, texts, inputs, seen, note))
        if any(_STAR.search(branch) for branch in branches):
            others = [table.node_id for table in inputs if table.node_id != resource.unique_id]
            facts.flows += [
                opaque_flow(other, resource.unique_id, note, resource.original_file_path) for other in others
            ]
    if own.queries or macros.queries:
        texts = [plain] if own.queries else arguments
        facts.extend(guessed_facts(resource, tables, texts, inputs, seen, "in Jinja that queries the warehouse"))
    return facts


def _tables_named(texts: list[str], tables: ProjectTables) -> list[str]:
    found: list[str] = []
    for text in texts:
        for name in _QUALIFIED_TABLE.findall(text.lower()):
            found += tables.index.candidates(name)
        for call in jinja.TABLE_CALL.findall(text):
            if table := referenced(call, [r for r in tables.resources.values() if r.name in call and r.relation]):
                found.append(table.unique_id)
    return [table_id for table_id in dict.fromkeys(found) if table_id in tables.resources]


def _line_of(name: str, resource: Resource) -> int | None:
    """Its last mention, as the branches in question tend to close a query."""
    code = (resource.raw_code or "").lower()
    position = code.rfind(name.lower())
    return code.count("\n", 0, position) + 1 if position >= 0 else None
