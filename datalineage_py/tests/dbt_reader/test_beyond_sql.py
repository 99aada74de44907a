"""What names a column outside a model's compiled SQL."""

import pytest

RENAME = {"rename": {"name": "label"}}
COPY = "select * from @raw.users"
CONTRACT = {"contract": {"enforced": True}}


def incremental(on_schema_change):
    return {"materialized": "incremental", "on_schema_change": on_schema_change}


@pytest.mark.parametrize(
    ("config", "change", "verdict"),
    [
        ({"unique_key": "name"}, RENAME, "breaks"),
        ({"unique_key": ["id", "name"]}, RENAME, "breaks"),
        ({"unique_key": "id"}, RENAME, "reshaped"),
        ({"partition_by": {"field": "name", "data_type": "string"}}, RENAME, "breaks"),
        ({"cluster_by": "substr(name, 1, 2)"}, RENAME, "breaks"),
        ({"indexes": [{"columns": ["name"]}]}, RENAME, "breaks"),
        ({"post-hook": [{"sql": "create index i on {{ this }} (name)"}]}, RENAME, "breaks"),
        ({"post-hook": [{"sql": "grant select on {{ this }} to name"}]}, RENAME, "reshaped"),
        ({"post-hook": [{"sql": "{{ mask(this, 'name') }}"}]}, RENAME, "unknown"),
        (CONTRACT, {"add": "age"}, "breaks"),
        (CONTRACT, {"retype": {"name": "int"}}, "breaks"),
        (CONTRACT, {"values": "name"}, "affected"),
        (incremental("ignore"), RENAME, "breaks"),
        (incremental("ignore"), {"add": "age"}, "reshaped"),
        (incremental("fail"), {"add": "age"}, "breaks"),
        (incremental("sync_all_columns"), RENAME, "reshaped"),
    ],
)
def test_settings(project, config, change, verdict):
    project.model("m", COPY, **config)
    assert project.verdicts(**change) == {"m": verdict}


def test_the_changed_model_is_listed_only_for_its_own_configuration(project):
    project.model("m", COPY, unique_key="id", **incremental("ignore"))
    assert project.verdicts("m", **RENAME) == {}
    [itself] = project.impact("m", drop="id").nodes
    assert (itself.verdict, itself.depth, itself.reason) == (
        "breaks",
        0,
        "names m.id, which is dropped (in its unique_key)",
    )


def test_a_contract_on_a_computed_column_may_break(project):
    project.model("m", "select id * 2 as twice from @raw.users", **CONTRACT)
    assert project.verdicts(retype={"id": "float"}) == {"m": "unknown"}


def test_snapshots(project):
    project.model("history", COPY, kind="snapshot", unique_key="id", check_cols=["name"])
    assert [project.verdicts(drop=column) for column in ("name", "email")] == [
        {"history": "breaks"},
        {"history": "reshaped"},
    ]
    assert project.discover().columns["snapshot.p.history"].names[-2:] == ["dbt_valid_from", "dbt_valid_to"]


def test_a_sources_freshness(project):
    project.source("users", "id name email", loaded_at_field="name::timestamp")
    assert project.verdicts(**RENAME) == {"users": "breaks"}


@pytest.mark.parametrize(
    ("code", "change", "verdict"),
    [
        ("{% if is_incremental() %}\nwhere name > ''\n{% endif %}", RENAME, "breaks"),
        ("{% if is_incremental() %}\nwhere name > ''\n{% endif %}", {"drop": "email"}, None),
        ("{% if is_incremental() %} where id > 0\n{% else %}\nwhere name > ''{% endif %}", RENAME, "breaks"),
        (
            "{% if is_incremental() %} union all select * from p.other {% endif %}",
            {"table": "other", "add": "x"},
            "breaks",
        ),
        ("{% if is_incremental() %} where name > {{ var('x') }} {% endif %}", RENAME, "unknown"),
        ("{% if is_incremental() %} where name > {{ var('x') }} {% endif %}", {"drop": "email"}, None),
        ("{% set c = 'name' %}{% if is_incremental() %} where {{ c }} > '' {% endif %}", RENAME, "unknown"),
        ("{% set later = is_incremental() %}{% if later %} where name > '' {% endif %}", RENAME, "unknown"),
        ("{% if target.name == 'prod' %} where name > '' {% endif %}", RENAME, "unknown"),
        (
            "{% if flags.FULL_REFRESH %} union select k from p.other {% endif %}",
            {"table": "other", "drop": "k"},
            "unknown",
        ),
        ("{% if not is_incremental() %} union select * from @raw.users {% endif %}", {"add": "age"}, "unknown"),
        ("{% set q %} select max(name) from @raw.users {% endset %} limit {{ ask(q) }}", RENAME, "unknown"),
    ],
)
def test_code_that_is_not_in_the_compiled_sql(project, code, change, verdict):
    project.model("other", "select 1 as k")
    called = project.macro("ask", "{{ run_query(q) }}") if "ask(" in code else {}
    project.model("m", f"select id from @raw.users\n{code}", compiled="select id from db.raw.users", fields=called)
    assert project.verdicts(**change).get("m") == verdict


def test_a_branch_has_the_lines_of_the_file(project):
    project.model("m", "select id from @raw.users\n{% if is_incremental() %}\nwhere name > ''\n{% endif %}")
    assert project.impact(**RENAME).nodes[0].location == "models/m.sql:3"


@pytest.mark.parametrize(
    "config",
    [
        {"post-hook": [{"sql": "{{ check() }}"}]},
        {"pre-hook": [{"sql": "delete from {{ target.schema }}.other where k = 0"}]},
        {"sql_header": "set top = (select max(k) from {{ target.schema }}.other);"},
    ],
)
def test_hooks_that_reach_another_table(project, config):
    project.model("other", "select 1 as k")
    called = project.macro("check", "select k from {{ ref('other') }}")
    project.model("m", "select 1 as x", fields=called, **config)
    assert project.verdicts("other", drop="k") == {"m": "unknown"}


def test_hooks_of_the_project_and_of_seeds(project):
    project.model("other", "select 1 as k")
    project.model("ending", "insert into log (n) select max(k) from p.other", kind="operation")
    project.model("idle", "{{ log('done') }}", kind="operation")
    project.model("codes", "", kind="seed", **{"post-hook": [{"sql": "create index i on {{ this }} (label)"}]})
    assert project.verdicts("other", drop="k")["ending"] == "breaks"
    assert project.verdicts("codes", drop="label") == {"codes": "breaks"}
    assert "operation.p.idle" not in project.discover().nodes


def test_a_doubt_about_the_changed_models_own_hook_is_told(project):
    project.model("m", COPY, **{"post-hook": [{"sql": "{{ mask(this, 'name') }}"}]})
    assert project.impact("m", **RENAME).coverage.notes == ["The table's own code may need m.name, in its post-hook."]


def test_a_foreign_key(project):
    key = {"type": "foreign_key", "to": "source('raw', 'users')", "to_columns": ["name"]}
    project.model("m", "select id from @raw.users", fields={"constraints": [key]})
    assert project.verdicts(**RENAME) == {"m": "breaks"}


def test_a_list_compiled_before_its_table_was_built(project):
    called = project.macro("star", "{{ adapter.get_columns_in_relation(t) }}")
    placeholder = "select *\n/* No columns were returned. Maybe the relation doesn't exist yet */ from db.raw.users"
    project.model("m", "select {{ star(prefix='x_') }} from @raw.users", compiled=placeholder, fields=called)
    project.model("below", "select x_name from @m")
    assert project.verdicts(**RENAME) == {"m": "unknown", "below": "unknown"}


def test_a_branch_inside_a_macro(project):
    called = project.macro("since", "{% if is_incremental() %} where {{ column }} > email {% endif %}")
    project.model(
        "m", "select id from @raw.users {{ since('name') }}", compiled="select id from db.raw.users", fields=called
    )
    assert [project.verdicts(drop=column) for column in ("name", "email")] == [{"m": "unknown"}] * 2


def test_a_table_read_only_in_a_branch_that_was_not_compiled(project):
    project.model("m", "select 1 as x {% if is_incremental() %} union all select count(*) from @raw.users {% endif %}")
    assert project.verdicts(**RENAME) == {}
    assert project.verdicts() == {"m": "affected"}


def test_this(project):
    project.model("m", "select id, name from @raw.users where id > (select max(id) from {{ this }})")
    graph = project.discover()
    assert (graph.findings, graph.cycles()) == ([], [])
    assert project.verdicts("m", drop="id") == {"m": "breaks"}


def test_a_column_list_that_a_macro_wrote(project):
    called = project.macro("star", "{{ adapter.get_columns_in_relation(t) }}")
    project.model(
        "m", "select {{ star() }} from @raw.users", compiled="select id, name, email from db.raw.users", fields=called
    )
    project.model("needs_it", "select name from @m")
    project.model("does_not", "select id from @m")
    assert project.verdicts(**RENAME) == {"m": "breaks", "needs_it": "unknown", "does_not": "stale"}
    assert "dbt_utils.star wrote at compile time" in project.impact(**RENAME).nodes[0].reason
    assert project.verdicts(add="age") == {"m": "reshaped"}


def test_a_hook_that_writes_another_table(project):
    project.model(
        "m",
        "select id from @raw.users",
        **{"post-hook": [{"sql": "insert into audit.log (n) select max(id) from {{ this }}"}]},
    )
    assert project.verdicts("m", drop="id") == {"m": "breaks", "audit.log": "stale"}


def generic_test(project, name, parents, **kwargs):
    metadata = {"name": name, "kwargs": kwargs}
    return project.add(
        "test", name, parents, test_metadata=metadata, macros=[f"macro.dbt.test_{name}"], raw_code="{{ test() }}"
    )


def test_data_tests(project):
    project.model("m", COPY)
    generic_test(project, "unique", ["m"], column_name="name")
    generic_test(project, "not_null", ["m"], column_name="id")
    generic_test(
        project,
        "relationships",
        ["m", "raw.users"],
        column_name="id",
        to="source('raw', 'users')",
        field="name",
        model="{{ ref('m') }}",
    )
    filtered = generic_test(project, "accepted_values", ["m"], column_name="id")
    filtered |= {
        "config": {"where": "name > ''"},
        "compiled_code": "select id from (select * from db.p.m where name > '')",
    }
    generic_test(project, "custom", ["m"]).update(attached_node="model.p.m", column_name="email")
    project.model("singular", "select * from @m where email is null", kind="test")
    assert project.verdicts(**RENAME) == {
        "m": "reshaped",
        "unique": "breaks",
        "relationships": "breaks",
        "accepted_values": "breaks",
        "custom": "unknown",
    }
    assert project.verdicts(drop="email") == {"m": "reshaped", "custom": "breaks", "singular": "breaks"}


@pytest.mark.parametrize(
    "fixture",
    [
        {"rows": [{"id": 1}, {"name": "x"}]},
        {"format": "csv", "rows": "id, name\n1,x"},
        {"format": "sql", "rows": "select 'x' as name"},
    ],
)
def test_unit_tests(project, fixture):
    project.model("m", "select id from @raw.users")
    project.add(
        "unit_test", "unit", ["m"], given=[{"input": "source('raw', 'users')"} | fixture], expect={"rows": [{"id": 1}]}
    )
    assert project.verdicts(**RENAME) == project.verdicts("m", drop="id") == {"unit": "breaks"}
    assert project.verdicts(drop="email") == {}


def test_the_semantic_layer(project):
    project.model("m", COPY)
    measures = [{"name": "people", "agg": "count", "expr": "id"}, {"name": "ones", "agg": "sum", "expr": "1"}]
    project.add("semantic_model", "layer", ["m"], dimensions=[{"name": "name"}], measures=measures)

    def metric(name, measure, where=None):
        conditions = {"where_filters": [{"where_sql_template": where}]} if where else None
        project.add(
            "metric",
            name,
            ["semantic_model.p.layer"],
            type="simple",
            type_params={"measure": {"name": measure}},
            filter=conditions,
        )

    metric("counted", "people")
    metric("by_name", "ones", "{{ Dimension('user__name') }} = 'email'")
    metric("by_column", "ones", "email is not null")
    assert project.verdicts("m", values="id") == {"layer": "affected", "counted": "affected"}
    assert project.verdicts("m", values="name") == {"layer": "affected", "by_name": "affected"}
    assert project.verdicts("m", drop="email") == {"by_column": "breaks"}
    assert project.verdicts("m", **RENAME)["layer"] == "breaks"


@pytest.mark.parametrize(
    ("columns", "verdict"),
    [
        ({"users": ["NAME"]}, "breaks"),
        ({"raw.users": "id, email"}, None),
        ({"users": ["nmae"]}, "unknown"),
        ({"users": ["*"]}, "unknown"),
        (None, "unknown"),
    ],
)
def test_exposures(project, columns, verdict):
    project.add("exposure", "board", ["raw.users"], config={"meta": {"columns": columns}})
    assert project.verdicts(**RENAME).get("board") == verdict
