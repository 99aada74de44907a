import pytest

from integration_tests.tests.warehouses import DuckDB


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"table": "nmaes"}, "Nothing is called 'nmaes'. The nearest names are: names"),
        ({"table": "orders"}, "could be any of: source.small.eu.orders (shop.eu.orders), source.small.us.orders"),
        ({"table": "users", "renames": {"a": "b"}}, "has no argument 'renames'"),
        ({"table": "users", "rename": {"a:b": None}}, "put a space after each colon"),
        ({"table": "users", "drop": [2024]}, "drop needs a column's name where it has '2024'"),
        ({"table": "users", "fail_on": "broken"}, "Cannot fail on 'broken'"),
        ({}, "Name one table"),
    ],
)
def test_a_bad_question_is_refused(small, question, message):
    bench = small(DuckDB)
    bench.write(
        "models/more.yml", "sources: [{name: eu, tables: [{name: orders}]}, {name: us, tables: [{name: orders}]}]"
    )
    assert message in bench.impact(status=1, **question)
