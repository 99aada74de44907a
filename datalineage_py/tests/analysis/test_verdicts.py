import pytest

from datalineage import LineageError, SchemaChange
from datalineage_py.tests.artifacts import verdicts_of

RENAME = {"rename": {"name": "label"}}
# A model `m` over raw.users (id, name, email) and raw.pets (id, owner, label), a change to the first, and the verdict.
ONE_MODEL = [
    ("select name from @raw.users", RENAME, "breaks"),
    ("select id from @raw.users", RENAME, None),
    ("select * from @raw.users", RENAME, "reshaped"),
    ("select * exclude (name) from @raw.users", RENAME, "breaks"),
    ("select * exclude (name) from @raw.users", {"values": "name"}, None),
    ("with u as (select * from @raw.users) select id from u", RENAME, None),
    ("with u as (select id, name from @raw.users) select id from u", RENAME, "breaks"),
    ("select count(*) as n from @raw.users", {"drop": "name"}, None),
    ("select to_json(u) as j from @raw.users u", RENAME, "affected"),
    ("select to_json(u) as j from @raw.users u", {"add": "age"}, "affected"),
    ("select columns('^na') from @raw.users", {"add": "nation"}, "reshaped"),
    ("select columns('^na') from @raw.users", {"add": "age"}, None),
    ("select * from @raw.pets union all select * from @raw.users", RENAME, None),
    ("select * from @raw.pets union all select * from @raw.users", {"add": "age"}, "breaks"),
    ("select * from @raw.pets union all select * from @raw.users", {"drop": "name"}, "breaks"),
    ("select * from @raw.pets union all select * from @raw.users", {"values": "name"}, "affected"),
    ("select * from @raw.users union all select * from @raw.users", {"add": "age"}, "reshaped"),
    ("select * from @raw.users union all by name select * from @raw.pets", {"drop": "id"}, "affected"),
    ("select * from @raw.users union all by name select * from @raw.pets", {"drop": "name"}, "reshaped"),
    ("(from @raw.users union all by name from @raw.pets) union all select 1, 2, 3, 4, 5", {"drop": "name"}, "breaks"),
    ("(from @raw.users union all by name from @raw.pets) union all select 1, 2, 3, 4, 5", {"drop": "id"}, "affected"),
    ("select * from @raw.users group by 1, 2, 3", {"add": "age"}, "breaks"),
    ("select label from @raw.users u join @raw.pets p on u.id = p.owner", RENAME, "breaks"),
    ("select p.label from @raw.users u join @raw.pets p on u.id = p.owner", RENAME, None),
    ("select u.*, p.label from @raw.users u join @raw.pets p on u.id = p.owner", {"add": "label"}, "breaks"),
    ("select id + 1 as age, age * 2 as twice from @raw.users", {"add": "age"}, "affected"),
    ("select owner from @raw.pets natural join @raw.users", {"add": "label"}, "affected"),
    ("select id from @raw.users where name > ''", {"values": "name"}, "affected"),
    ("select id from @raw.users", {"retype": {"name": "int"}}, None),
    ("select a from @raw.users as u (a, b)", RENAME, None),
    # DuckDB still binds these three, but to other data.
    ("select * from @raw.users as u (a, b)", {"drop": "name"}, "breaks"),
    ("select * rename (name as title) from @raw.users", {"drop": "name"}, "breaks"),
    ("select label from @raw.pets where owner in (select id from @raw.users)", {"drop": "id"}, "breaks"),
]


@pytest.mark.parametrize(("sql", "change", "verdict"), ONE_MODEL)
def test_one_model(project, sql, change, verdict):
    project.source("pets", "id owner label")
    project.model("m", sql)
    assert project.verdicts(**change).get("m") == verdict


@pytest.fixture
def chain(project):
    project.model("copy", "select * from @raw.users")
    project.model("named", "select id, upper(name) as shout from @copy", meta={"team": "a", "owner": "Al"})
    project.model("loud", "select shout from @named", meta={"team": "b", "criticality": "critical"})
    project.model("quiet", "select id from @named")
    return project


def test_a_broken_node_counts_as_mended(chain):
    assert chain.verdicts(**RENAME) == {"copy": "reshaped", "named": "breaks", "loud": "stale", "quiet": "stale"}
    assert chain.verdicts(drop="name") == {"copy": "reshaped", "named": "breaks", "loud": "affected", "quiet": "stale"}


def test_values_follow_columns_and_tables_follow_edges(chain):
    assert chain.verdicts(values="name") == {"copy": "affected", "named": "affected", "loud": "affected"}
    assert set(chain.verdicts().values()) == {"affected"} and len(chain.verdicts()) == 4
    dropped = chain.client.analyze_impact(SchemaChange("copy", drop_table=True))
    assert verdicts_of(dropped) == {"named": "breaks", "loud": "stale", "quiet": "stale"}


def test_a_verdict_has_its_reason_place_and_chain(chain):
    impact = chain.impact(drop="name")
    assert [(n.name, n.depth) for n in impact.direct] == [("named", 2), ("copy", 1)]
    assert [(n.name, n.depth) for n in impact.transitive] == [("loud", 3), ("quiet", 3)]
    named, _, loud, _ = impact.nodes
    assert (named.reason, named.location) == ("names copy.name, which is dropped", "models/named.sql:1")
    assert loud.chain == ["raw.users.name", "copy.name", "named.shout"]


def test_narrowing_the_listing_leaves_the_gate(chain):
    chain.discover()

    def ask(**options):
        return chain.client.analyze_impact(SchemaChange("raw.users", {"name": "label"}), **options)

    assert list(verdicts_of(ask(boundary=True))) == ["named", "copy", "loud"]
    shallow = ask(depth=1, fail_on="breaks")
    assert (list(verdicts_of(shallow)), shallow.failed) == (["copy"], True)
    assert shallow.coverage.notes == ["3 more impacted nodes are left out by boundary or depth."]
    # Only `named` breaks, and it is of medium criticality.
    assert [ask(fail_on=level).failed for level in ("stale", "critical", "medium")] == [True, False, True]


def test_changes_to_several_tables_are_judged_together(project):
    project.source("old_users", "id name email")
    project.model("both", "select * from @raw.users union all select * from @raw.old_users")
    project.source("pets", "id label")
    project.model("joined", "select * from @raw.users join @raw.pets using (id)")
    project.discover()

    def add_to(*tables):
        return verdicts_of(project.client.analyze_impact([SchemaChange(table, column_add="age") for table in tables]))

    assert add_to("users") == {"both": "breaks", "joined": "reshaped"}
    assert add_to("users", "old_users", "pets") == {"both": "reshaped", "joined": "breaks"}


def test_what_lies_below_an_unknown_node_is_unknown(project):
    project.model("py", "@raw.users", compiled=False, fields={"language": "python"})
    project.model("below", "select 1 as x from @py")
    impact = project.impact(**RENAME)
    assert verdicts_of(impact) == {"py": "unknown", "below": "unknown"}
    assert [gap.code for gap in impact.coverage.findings] == ["python_model"]


def test_a_star_over_unknown_columns_carries_any_that_is_asked_about(project):
    project.source("users")
    project.source("pets")
    project.model("copy", "select * from @raw.users")
    project.model("sure", "select name from @copy")
    project.model("unsure", "select name from @copy cross join @raw.pets")
    assert project.verdicts(**RENAME) == {"copy": "reshaped", "sure": "breaks", "unsure": "unknown"}
    assert "Check the spelling" in project.impact(drop="nmae").coverage.notes[0]


def test_a_job_that_inserts_by_position(project):
    project.discover()
    project.dag(load="insert into archive select * from raw.users", listed="insert into raw.users (name) values ('x')")
    assert project.verdicts(add="age") == {"d.load": "breaks", "archive": "stale"}
    assert project.verdicts(**RENAME)["d.listed"] == "breaks"
    assert verdicts_of(project.client.analyze_impact(SchemaChange("archive", column_add="age")))["d.load"] == "breaks"


def test_a_table_that_a_job_writes_is_reshaped_with_it(project):
    project.discover()
    project.dag(copy="create table side.copy as select * from raw.users", read="select name from side.copy")
    assert project.verdicts(**RENAME) == {"d.copy": "reshaped", "side.copy": "reshaped", "d.read": "breaks"}
    assert project.verdicts("d") == {"side.copy": "affected"}


def test_an_empty_answer_tells_its_coverage(project):
    text = project.impact(**RENAME).to_text()
    assert "No impacted node was found in what was searched" in text
    assert text.endswith(
        "Searched: dbt://p (under an hour old)\n  Not searched: Airflow, Spark, scripts, query history"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (SchemaChange("usres"), "Nothing is called 'usres'. The nearest names are: raw.users"),
        (SchemaChange("users", column_drop="nmae"), "raw.users has no column 'nmae'. The nearest names are: name"),
        (SchemaChange("users", column_drop=" "), "A column's name is empty"),
    ],
)
def test_a_mistyped_question_is_refused(project, change, message):
    project.discover()
    with pytest.raises(LineageError, match=message):
        project.client.analyze_impact(change)


@pytest.mark.parametrize("name", ["users", "RAW.USERS", '"db"."raw"."users"', "source:raw.users", "source.p.raw.users"])
def test_the_ways_to_name_a_table(project, name):
    assert project.impact(name).changes[0].node_id == "source.p.raw.users"


def test_markdown_keeps_names_as_text(project):
    project.model("m", "select name from @raw.users", meta={"owner": "@everyone <b>hi</b>\n# [x](y) `z`"})
    markdown = project.impact(rename={"name": "*bold*"}).to_markdown()
    assert "(dbt model, medium, `@everyone` `<b>hi</b>` `#` `[x](y`) `z`" in markdown
    assert "- `@everyone <b>hi</b> # [x](y) 'z'`: 1 impacted" in markdown
    assert "to `*bold*`" in markdown
