"""Operators that the recorded jobs lack: those of older versions, object stores and queries over JDBC."""

import pytest

from datalineage.sources.spark.datasets import Read, Write, read_by, written_by
from datalineage.sources.spark.plan import Operator


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("InMemoryFileIndex[s3a://lake/users]", Read(["s3a://lake/users"], True)),
        (
            "InMemoryFileIndex(2 paths)[s3a://lake/a, s3a://lake/b]",
            Read(["s3a://lake/a", "s3a://lake/b"], True),
        ),
        ("InMemoryFileIndex(9 paths)[s3a://lake/a, ...]", Read(["s3a://lake/a"], False)),
        ("InMemoryFileIndex[s3a://lake/a, s3a://la...", Read(["s3a://lake/a"], False)),
        ("InMemoryFileIndex[s3a://la...", Read([], False)),
        ("InMemoryFileIndex [s3a://key:se/cret@lake/users]", Read(["s3a://lake/users"], True)),
        ("InMemoryFileIndex [abfss://box@account.net/users]", Read(["abfss://box@account.net/users"], True)),
    ],
)
def test_locations(location, expected):
    assert read_by(Operator("Scan parquet", {"Location": location})) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("BatchScan lake.shop.users", Read(["lake.shop.users"], True)),
        ("Scan parquet shop.`2025_orders`", Read(["shop.2025_orders"], True)),
        ('Scan JDBCRelation(public."Users") [numPartitions=1]', Read(["public.Users"], True)),
        ("Scan JDBCRelation((select * from users where token = 'x') q) [numPartitions=1]", Read([], False)),
        ("Scan OneRowRelation", None),
        ("LocalTableScan", None),
    ],
)
def test_scans(title, expected):
    assert read_by(Operator(title, {})) == expected


@pytest.mark.parametrize(
    ("command", "arguments", "expected"),
    [
        ("CreateDataSourceTableAsSelectCommand", "`shop`.`copy`, Overwrite, [id]", Write("shop.copy", None)),
        (
            "SaveIntoDataSourceCommand",
            "Provider@1, Map(url -> x, dbtable -> crm.users)",
            Write("crm.users", None),
        ),
        ("SaveIntoDataSourceCommand", "KafkaSourceProvider@1, [topic=users]", Write(None, None)),
        ("CreateViewCommand", "`shop`.`recent`, false", None),
    ],
)
def test_writes(command, arguments, expected):
    assert written_by(Operator(f"Execute {command}", {"Arguments": arguments})) == expected
