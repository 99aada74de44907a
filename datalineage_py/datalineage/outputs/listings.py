"""Rows for people to read."""

from __future__ import annotations

from datalineage.outputs.tables import Row


def _place(row: Row) -> str:
    return ":".join(str(part) for part in (row["file"], row["line"]) if part)


def finding_lines(findings: list[Row]) -> list[str]:
    return [
        f"{row['code']}  {row['node_id'] or row['source_id']}  {_place(row)}".rstrip()
        + f"\n    {row['cause']}\n    {row['remedy']}"
        for row in findings
    ]


def column_edge_lines(edges: list[Row]) -> list[str]:
    return [
        f"{row['parent_id']}.{row['parent_column']} -> {row['child_id']}"
        f"{'.' + row['child_column'] if row['child_column'] else ''}"
        f"  {row['kind']}{'' if row['certain'] else ', uncertain'}  {_place(row)}".rstrip()
        for row in edges
    ]


def edge_lines(edges: list[Row]) -> list[str]:
    return [f"{row['parent_id']} -> {row['child_id']}  {row['kind']}  {_place(row)}".rstrip() for row in edges]


def fenced(text: str) -> str:
    """As a Markdown block, in which nothing is markup."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"
