import pytest

from integration_tests.tests.warehouses import DuckDB, Postgres, postgres_server
from integration_tests.tests.workbench import Workbench, copy_fixture

WAREHOUSES = ["duckdb", pytest.param("postgres", marks=pytest.mark.services)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "integration_tests" in item.path.parts:
            item.add_marker(pytest.mark.dbt)
            # A module's project is built once, by one worker.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def postgres_port():
    with postgres_server() as port:
        yield port


@pytest.fixture(scope="module", params=WAREHOUSES)
def new_warehouse(request):
    """Makes an empty warehouse. Tests that use it run on each kind."""
    if request.param == "duckdb":
        return DuckDB
    port = request.getfixturevalue("postgres_port")
    return lambda folder: Postgres(port)


@pytest.fixture(scope="module")
def kinds(tmp_path_factory, new_warehouse):
    """The package built alone, in the project with every kind of node."""
    root = tmp_path_factory.mktemp("kinds")
    copy_fixture("kinds", root)
    bench = Workbench(root, new_warehouse(root))
    bench.build_package(verb="build")
    return bench


@pytest.fixture
def small(tmp_path):
    """Makes a project of two models over a source, with an Airflow task that reads one."""

    def make(warehouse, settings="models:\n  datalineage: {+schema: lineage}\n"):
        (tmp_path / "dbt_project.yml").write_text(f"name: small\nprofile: small\n{settings}")
        bench = Workbench(tmp_path, warehouse(tmp_path))
        bench.write("models/sources.yml", "sources: [{name: raw, tables: [{name: users}]}]")
        bench.write("models/users.sql", "select * from {{ source('raw', 'users') }}")
        bench.write("models/names.sql", "select {{ 'name' }} from {{ ref('users') }}")
        bench.write(
            "dags/mail.py",
            "from airflow import DAG\n"
            "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator\n"
            "with DAG('mail', default_args={'owner': 'mo'}):\n"
            "    SQLExecuteQueryOperator(task_id='list', sql='select user_id from analytics.users')\n",
        )
        return bench

    return make
