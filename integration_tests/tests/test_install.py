import shutil

import pytest

from integration_tests.tests.warehouses import DuckDB
from integration_tests.tests.workbench import REPOSITORY

PACKAGE_PARTS = ["macros", "models", "datalineage_py/datalineage/outputs/templates"]


@pytest.mark.parametrize("way", ["local", "git"])
def test_dbt_deps_installs_the_package(small, tmp_path_factory, way):
    bench, origin = small(DuckDB), tmp_path_factory.mktemp("origin")
    (bench.project / "dbt_packages" / "datalineage").unlink()
    for part in PACKAGE_PARTS:
        shutil.copytree(REPOSITORY / part, origin / part)
    shutil.copy(REPOSITORY / "dbt_project.yml", origin)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "--initial-branch=main"], ["add", "."], [*author, "commit", "--message=Package"]):
        bench.run("git", *command, folder=origin)
    entry = (
        f"local: {origin}" if way == "local" else f"{{git: '{origin.as_uri()}', revision: main, warn-unpinned: false}}"
    )
    bench.write("packages.yml", f"packages:\n  - {entry}\n")

    bench.dbt("deps")
    bench.dbt("--warn-error", "build", "--select", "package:datalineage")
    assert "names  [dbt model, medium, no owner]" in bench.impact(table="users")


def test_publish_says_when_the_package_is_missing(small):
    bench = small(DuckDB, settings="")
    (bench.project / "dbt_packages" / "datalineage").unlink()
    bench.cli("discover", "airflow://dags")
    assert "Add it to packages.yml and run `dbt deps`" in bench.cli("publish", status=2)
