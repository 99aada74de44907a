import pytest

from datalineage_py.tests.artifacts import Artifacts


@pytest.fixture
def project(tmp_path):
    return Artifacts(tmp_path)


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in ("DATALINEAGE_STORE", "DATALINEAGE_URL"):
        monkeypatch.delenv(name, raising=False)
