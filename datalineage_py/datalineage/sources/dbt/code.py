"""What a resource's code depends on beyond its own file, and how to tell that any of it has changed."""

from __future__ import annotations

import os
import re
from hashlib import md5, sha1
from typing import Any

import msgspec

from datalineage.sources.dbt.manifest import Manifest, Resource

# Settings that name columns of the model itself.
COLUMN_SETTINGS = (
    "unique_key",
    "partition_by",
    "partitioned_by",
    "cluster_by",
    "clustered_by",
    "liquid_clustered_by",
    "zorder",
    "sort",
    "dist",
    "order_by",
    "primary_key",
    "indexes",
    "event_time",
    "incremental_predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "updated_at",
    "check_cols",
)
HOOKS = ("pre-hook", "post-hook")
# What the package compares, beside the file's checksum, to see that published lineage is out of date.
WATCHED_SETTINGS = (*COLUMN_SETTINGS, *HOOKS, "where", "on_schema_change", "contract")
WATCHED_FIELDS = (
    "entities",
    "dimensions",
    "measures",
    "type_params",
    "filter",
    "query_params",
    "loaded_at_field",
)
_ENVIRONMENT_VARIABLE = re.compile(r"""env_var\(\s*['"](\w+)""")


def digest(*parts: Any) -> str:
    return sha1(msgspec.msgpack.encode(parts), usedforsecurity=False).hexdigest()[:20]


class Macros:
    def __init__(self, manifest: Manifest, project_settings: str) -> None:
        self._macros = manifest.macros
        self._project_settings = project_settings
        adapter = manifest.metadata.adapter_type
        self._built_in = {"dbt", f"dbt_{adapter}", "dbt_postgres", "dbt_spark"}
        self._closures: dict[tuple[str, ...], tuple[list[str], list[str], str]] = {}
        self.checksums: dict[str, str] = {}

    def _closure(self, resource: Resource) -> tuple[list[str], list[str], str]:
        direct = tuple(resource.depends_on.macros)
        if direct not in self._closures:
            found = list(direct)
            for macro_id in found:
                # What dbt's own macros call is dbt's business, and differs between commands.
                if (macro := self._macros.get(macro_id)) and macro.package_name not in self._built_in:
                    found += [called for called in macro.depends_on.macros if called not in found]
            own = sorted(
                m for m in found if m in self._macros and self._macros[m].package_name not in self._built_in
            )
            for macro_id in own:
                self.checksums[macro_id] = md5(
                    self._macros[macro_id].macro_sql.encode(), usedforsecurity=False
                ).hexdigest()
            self._closures[direct] = (
                found,
                own,
                "\n".join(self._macros[macro_id].macro_sql for macro_id in own),
            )
        return self._closures[direct]

    def used_by(self, resource: Resource) -> list[str]:
        """The project's and packages' macros that it calls, directly or not."""
        return self._closure(resource)[1]

    def text(self, resource: Resource) -> str:
        return self._closure(resource)[2]

    def signature(self, resource: Resource, declared_columns: Any) -> str:
        """What the resource's lineage rests on, in a form that is the same in every environment."""
        settings = resource.settings
        return msgspec.json.encode(
            {
                "checksum": resource.checksum,
                "parents": resource.depends_on.nodes,
                "config": {key: settings[key] for key in WATCHED_SETTINGS if settings.get(key)},
                "fields": {key: value for key in WATCHED_FIELDS if (value := getattr(resource, key))},
                "columns": declared_columns,
                "macros": self.used_by(resource),
            }
        ).decode()

    def surroundings(self, resource: Resource) -> str:
        """The rest of what decides its compiled SQL: macros' code, vars and environment variables."""
        code = (resource.raw_code or "") + self.text(resource)
        if "var(" not in code:
            return digest([self.checksums[macro_id] for macro_id in self.used_by(resource)])
        environment = [os.environ.get(name) for name in _ENVIRONMENT_VARIABLE.findall(code)]
        return digest(self.text(resource), self._project_settings, environment)
