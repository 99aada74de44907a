"""dbt's artifacts as they really arrive."""

import json
from random import Random

import pytest

from benchmarks.artifacts import write_artifacts
from benchmarks.project import generate
from datalineage import LineageClient, LineageError, SchemaChange
from datalineage.sources.dbt import lineage
from datalineage.sources.dbt.lines import LineMap
from datalineage_py.tests.artifacts import Artifacts

RENAME = {"rename": {"name": "label"}}


def test_an_ephemeral_model_breaks_and_its_reader_does_not(project):
    project.model("slim", "select name from @raw.users", materialized="ephemeral")
    cte = " __dbt__cte__slim as (\nselect name from db.raw.users\n)"
    injected = {"extra_ctes": [{"id": "model.p.slim", "sql": cte}]}
    project.model(
        "m", "select\nname\nfrom @slim", compiled=f"with{cte} select\nname\nfrom __dbt__cte__slim", fields=injected
    )
    assert project.verdicts(**RENAME) == {"slim": "breaks", "m": "stale"}
    assert project.impact("slim", drop="name").nodes[0].location == "models/m.sql:2"


def test_a_table_named_without_ref_is_linked(project):
    project.model("sneaky", "select * from p.copy")
    project.model("copy", "select * from @raw.users")
    project.model("outside", "select code from legacy.codes")
    assert project.verdicts(**RENAME) == {"copy": "reshaped", "sneaky": "reshaped"}
    assert project.verdicts("legacy.codes", drop="code") == {"outside": "breaks"}
    graph = project.discover()
    assert graph.columns["model.p.sneaky"].names == ["id", "name", "email"]
    assert sorted((f.node_id, f.code) for f in graph.findings) == [
        ("model.p.outside", "hard_coded_table"),
        ("model.p.sneaky", "hard_coded_table"),
    ]


def test_a_column_that_an_old_catalog_lacks(project):
    project.model("copy", "select * from @raw.users")
    project.model("m", "select age from @copy")
    assert project.verdicts(drop="age") == {"copy": "reshaped", "m": "breaks"}


def test_one_projects_source_is_anothers_model(tmp_path):
    upstream, downstream = Artifacts(tmp_path, "up"), Artifacts(tmp_path, "down")
    upstream.model("people", "select id, name from @raw.users")
    downstream.source("people", schema="up")
    downstream.model("m", "select name from @raw.people", compiled="select name from db.up.people")
    downstream.model("mesh", "select name from db.up.people")["depends_on"]["nodes"] = ["model.up.people"]
    downstream.discover()
    assert upstream.verdicts("model.up.people", **RENAME) == {"m": "breaks", "mesh": "breaks"}
    assert upstream.verdicts("source.up.raw.users", values="name")["m"] == "affected"


def test_versions(project):
    for version, sql in ((1, "select name from @raw.users"), (2, "select id from @raw.users")):
        project.model(f"m_v{version}", sql).update(name="m", version=version, latest_version=2)
    assert [node.label for node in project.impact(**RENAME).nodes] == ["m.v1"]
    assert [project.impact(name).changes[0].node_id for name in ("m", "m.v1")] == ["model.p.m_v2", "model.p.m_v1"]


def test_lineage_is_kept_when_compiled_sql_goes_missing(project):
    project.model("m", "select name from @raw.users")
    project.discover()
    project.model("m", "select name from @raw.users", compiled=False)
    assert project.verdicts(**RENAME) == {"m": "breaks"}
    project.model("m", "select id from @raw.users", compiled=False)
    assert project.verdicts(**RENAME) == project.verdicts(drop="email") == {"m": "unknown"}


def test_code_that_only_names_tables_needs_no_dbt(project):
    project.model(
        "plain", "{{ config(\n  a='{{ this }}'\n) }}\n{# name #}\nselect name from @raw.users", compiled=False
    )
    project.model("templated", "select {{ 'id' }} from @raw.users", compiled=False)
    project.client.discover(project.write())
    nodes = project.client.analyze_impact(SchemaChange("users", column_drop="name")).nodes
    assert [(node.verdict, node.location) for node in nodes] == [
        ("breaks", "models/plain.sql:5"),
        ("unknown", "models/templated.sql"),
    ]


def test_a_changed_macro_or_parent_is_not_papered_over(project):
    def model(compiled):
        project.model(
            "m",
            "select * from @raw.users {{ more() }}",
            compiled=compiled and "select * from db.raw.users",
            fields=called,
        )

    called = project.macro("more", "one")
    model(compiled=True)
    project.discover()
    project.source("users", "id name email age")
    assert project.discover().columns["model.p.m"].names == ["id", "name", "email", "age"]
    project.macro("more", "another")
    model(compiled=False)
    assert project.verdicts(**RENAME) == {"m": "unknown"}


@pytest.mark.parametrize("with_catalog", [True, False])
def test_several_processes_and_reuse_give_the_same_graph(tmp_path, monkeypatch, with_catalog):
    write_artifacts(generate(80, seed=3), tmp_path)
    if not with_catalog:
        (tmp_path / "catalog.json").unlink()

    def exported(store):
        client = LineageClient(store=tmp_path / store)
        client.discover(f"dbt://{tmp_path}")
        return {table: sorted(rows, key=str) for table, rows in client.export().items()}

    alone = exported("alone")
    monkeypatch.setattr(lineage, "shares_of", lambda work: [list(work)[:50], list(work)[50:90], list(work)[90:]])
    assert exported("shared") == alone
    assert exported("alone") == alone


@pytest.mark.parametrize("seed", range(4))
def test_discovery_after_a_change_equals_a_first_one(tmp_path, seed):
    random = Random(seed)
    write_artifacts(generate(40, seed), tmp_path)
    catalog = json.loads((tmp_path / "catalog.json").read_text())
    for step in range(8):
        LineageClient(store=tmp_path / "kept").discover(f"dbt://{tmp_path}")
        columns, others = (random.choice(list(catalog["sources"].values()))["columns"] for _ in range(2))
        if step % 2:
            del columns[random.choice(list(columns))]
        else:
            name = random.choice(["fresh", *others])
            columns[name] = {"name": name, "index": random.randrange(20)}
        (tmp_path / "catalog.json").write_text(json.dumps(catalog))
        kept, fresh = (
            LineageClient(store=tmp_path / name).discover(f"dbt://{tmp_path}") for name in ("kept", str(step))
        )
        assert (kept.flows, kept.columns, kept.findings) == (fresh.flows, fresh.columns, fresh.findings)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:50], "is not a whole dbt manifest"),
        (lambda text: "[]", "is not a whole dbt manifest"),
        (lambda text: text.replace("manifest/v12", "manifest/v13"), "version 13.*Upgrade datalineage"),
        (lambda text: text.replace("manifest/v12", "manifest/v9"), "version 9.*Use dbt 1.6 or later"),
        (lambda text: text.replace("manifest/v12", "catalog/v1"), "is not a dbt manifest"),
    ],
)
def test_a_bad_manifest_is_refused(project, spoil, message):
    uri = project.write()
    (project.folder / "manifest.json").write_text(spoil(json.dumps(project.manifest)))
    with pytest.raises(LineageError, match=message):
        project.client.discover(uri)


def test_lines_are_those_of_the_file():
    source = (
        "{{ config(\n  a=1\n) }}\nselect\n"
        "{% for c in cs %}\n  {{ c }},\n{% endfor %}\n  id,\n  {{ cents('price') }} as p\nfrom {{ ref('t') }}"
    )
    compiled = "\nselect\n\n  x,\n\n  y,\n\n  id,\n  round(\n price / 100) as p\nfrom db.t"
    locate = LineMap(compiled, source, offset=2)
    assert [locate(line, word) for line, word in ((4, "x"), (8, "id"), (10, "price"), (11, "t"))] == [8, 10, 11, 12]
