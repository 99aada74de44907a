from collections.abc import Callable
from pathlib import Path

import pytest

from datalineage.graph.facts import Facts
from datalineage.sources import spark
from datalineage.sources.request import Request


@pytest.fixture(scope="session")
def read_logs() -> Callable[[Path], Facts]:
    def read(path: Path) -> Facts:
        return spark.read(Request(path, "2025-06-01T00:00:00Z", path, lambda _: Facts(), lambda _: None))

    return read


@pytest.fixture(scope="session")
def shop_logs() -> Path:
    return Path(__file__).parents[3] / "integration_tests/shop/spark/logs"
