import pytest

from datalineage_py.tests.artifacts import Artifacts


@pytest.mark.parametrize("name", ["db.raw.users", "RAW.Users", "users", "spark_catalog.raw.users"])
def test_a_table_is_one_node_however_it_is_written(project, name):
    project.dag(t=f"select name from {name}")
    assert project.verdicts(drop="name") == {"d.t": "breaks"}
    assert [node.resource_type for node in project.discover().nodes.values() if node.relation] == ["source"]


def test_a_namesake_elsewhere_is_not_linked_but_shown(project):
    project.dag(t="select name from prod.raw.users")
    impact = project.impact("source.p.raw.users", drop="name")
    assert impact.nodes == []
    assert [gap.cause for gap in impact.coverage.findings] == [
        "prod.raw.users, read by d.t, is named like db.raw.users but is not linked to it."
    ]


def test_an_ambiguous_name_links_to_each_candidate_as_uncertain(project):
    project.model("users", "select * from @raw.users")
    project.dag(t="select name from users")
    assert project.verdicts("model.p.users", drop="name") == {"d.t": "unknown"}
    graph = project.discover()
    assert [finding.code for finding in graph.findings] == ["ambiguous_table"]
    assert [edge.certain for edge in graph.edges if edge.child_id.startswith("task.")] == [False, False]


def test_other_sources_columns_settle_a_bare_name(project):
    project.source("pets", "owner label")
    project.dag(t="select name from raw.users join raw.pets on id = owner")
    assert project.verdicts(drop="name") == {"d.t": "breaks"}
    assert project.verdicts("pets", drop="label") == {}


def test_the_order_of_discovery_does_not_matter(tmp_path):
    exports = []
    for is_dbt_first in (True, False):
        project = Artifacts(tmp_path)
        project.client = type(project.client)(store=tmp_path / str(is_dbt_first))
        if is_dbt_first:
            project.discover()
        project.dag(a="create table side.x as select * from users", b="select id from db.side.x")
        project.discover()
        exports.append(project.client.export())
    assert exports[0] == exports[1]
    assert [(row["node_id"], row["column_name"]) for row in exports[0]["columns"]][-3:] == [
        ("table.db.side.x", name) for name in ("id", "name", "email")
    ]


def test_the_summary_shows_cycles_with_their_paths(project):
    project.model("m", "select * from @raw.users")
    project.discover()
    graph = project.dag(back="insert into raw.users select * from p.m", own="update side.x set a = a + 1 from side.x y")
    assert "Cycles: 1\n  m -> d.back -> users -> m\n" in graph.summary()
    assert project.verdicts(values="name") == {"m": "affected", "d.back": "affected"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_codeowners_come_last_and_a_catch_all_is_nobody(project, tmp_path, newline):
    for name in ("mine", "nested", "said", "anyone"):
        node = project.model(name, "select 1 as a", meta={"owner": "Al"} if name == "said" else {})
        node["original_file_path"] = {"nested": "models/sub/nested.sql", "anyone": "other/x.sql"}.get(
            name, f"models/{name}.sql"
        )
    uri = project.write()
    (project.folder / "dbt_project.yml").write_text("name: other")
    (tmp_path / ".git").mkdir()
    rules = ["\ufeff* @all", "# a comment", "/p/models/ @deep", "/p/models/* @acme/data lead@example.com  # why", ""]
    (tmp_path / "CODEOWNERS").write_bytes(newline.join(rules).encode())
    nodes = project.client.discover(uri, compile=False).nodes.values()
    assert {node.name: (node.owner, node.owner_email) for node in nodes if node.resource_type == "model"} == {
        "mine": ("@acme/data, lead@example.com", "lead@example.com"),
        "nested": ("@deep", None),
        "said": ("Al", None),
        "anyone": (None, None),
    }
