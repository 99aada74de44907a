"""An answer as text or Markdown, through the macros that the dbt package prints its own with."""

from __future__ import annotations

from pathlib import Path
from typing import Any

_TEMPLATES = Path(__file__).with_name("templates")


def render_answer(answer: dict[str, Any], format: str) -> str:
    from jinja2 import Environment

    macros: dict[str, Any] = {}
    environment = Environment(optimized=False)
    environment.globals["datalineage"] = macros
    for name in ("impact_phrases", f"impact_{format}"):
        macros |= vars(environment.from_string((_TEMPLATES / f"{name}.sql").read_text(encoding="utf-8")).module)
    return str(macros[f"impact_{format}"](answer))
