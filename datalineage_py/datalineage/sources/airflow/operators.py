"""What the providers' operators do with data. Any operator not listed here is a blind spot."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class DataOperator:
    """`source` and `target` are patterns over the operator's arguments, for a table or a file's URI."""

    dialect: str | None = None
    query: str | None = "sql"  # the argument that holds SQL; dots lead into dicts
    source: str | None = None  # read when there is no query
    copies_columns: bool = True  # whether `source` is read as by `select *`, rather than in ways unseen
    target: str | None = None  # where the rows go
    target_is_optional: bool = False
    by_position: bool = False  # the rows are inserted without their columns' names
    other_sql: tuple[str, ...] = ()  # arguments with statements to run before or after


def _checks(dialect: str | None, source: str = "{table}") -> DataOperator:
    return DataOperator(dialect, query=None, source=source, copies_columns=False)


def _loads(source: str, target: str) -> DataOperator:
    return DataOperator(query=None, source=source, copies_columns=False, target=target)


def _to_gcs(dialect: str) -> DataOperator:
    return DataOperator(dialect, target="gs://{bucket}/{filename}")


def _to_mysql(dialect: str) -> DataOperator:
    other_sql = ("mysql_preoperator", "mysql_postoperator")
    return DataOperator(dialect, target="{mysql_table}", by_position=True, other_sql=other_sql)


_BIGQUERY_QUERY = DataOperator("bigquery", target="{destination_dataset_table}", target_is_optional=True)
_BIGQUERY_DESTINATION = ".".join(
    f"{{configuration.query.destinationTable.{part}}}" for part in ("projectId", "datasetId", "tableId")
)

DATA_OPERATORS = {
    "AthenaOperator": DataOperator("athena", query="query"),
    "AWSAthenaOperator": DataOperator("athena", query="query"),
    "BigQueryCheckOperator": DataOperator("bigquery"),
    "BigQueryColumnCheckOperator": _checks("bigquery"),
    "BigQueryExecuteQueryOperator": _BIGQUERY_QUERY,
    "BigQueryInsertJobOperator": DataOperator(
        "bigquery", query="configuration.query.query", target=_BIGQUERY_DESTINATION, target_is_optional=True
    ),
    "BigQueryIntervalCheckOperator": _checks("bigquery"),
    "BigQueryOperator": _BIGQUERY_QUERY,
    "BigQueryTableCheckOperator": _checks("bigquery"),
    "BigQueryTableExistenceSensor": _checks("bigquery", "{project_id}.{dataset_id}.{table_id}"),
    "BigQueryToBigQueryOperator": DataOperator(
        query=None, source="{source_project_dataset_tables}", target="{destination_project_dataset_table}"
    ),
    "BigQueryToGCSOperator": DataOperator(
        query=None, source="{source_project_dataset_table}", target="{destination_cloud_storage_uris}"
    ),
    "BigQueryValueCheckOperator": DataOperator("bigquery"),
    "BranchSQLOperator": DataOperator(),
    "CloudSQLExecuteQueryOperator": DataOperator(),
    "DatabricksSqlOperator": DataOperator("databricks"),
    "DatabricksSqlSensor": DataOperator("databricks"),
    "DatabricksSQLStatementsOperator": DataOperator("databricks", query="statement"),
    "GCSToBigQueryOperator": _loads("gs://{bucket}/{source_objects}", "{destination_project_dataset_table}"),
    "GenericTransfer": DataOperator(target="{destination_table}", by_position=True, other_sql=("preoperator",)),
    "HiveOperator": DataOperator("hive", query="hql"),
    "HiveToMySqlOperator": _to_mysql("hive"),
    "JdbcOperator": DataOperator(),
    "MsSqlOperator": DataOperator("tsql"),
    "MSSQLToGCSOperator": _to_gcs("tsql"),
    "MySqlOperator": DataOperator("mysql"),
    "MySQLToGCSOperator": _to_gcs("mysql"),
    "MySqlToHiveOperator": DataOperator("mysql", target="{hive_table}"),
    "OracleOperator": DataOperator("oracle"),
    "OracleToGCSOperator": _to_gcs("oracle"),
    "PostgresOperator": DataOperator("postgres"),
    "PostgresToGCSOperator": _to_gcs("postgres"),
    "PrestoToGCSOperator": _to_gcs("presto"),
    "PrestoToMySqlOperator": _to_mysql("presto"),
    "RedshiftDataOperator": DataOperator("redshift"),
    "RedshiftSQLOperator": DataOperator("redshift"),
    "RedshiftToS3Operator": DataOperator(
        "redshift", query="select_query", source="{schema}.{table}", target="s3://{s3_bucket}/{s3_key}"
    ),
    "S3ToRedshiftOperator": _loads("s3://{s3_bucket}/{s3_key}", "{schema}.{table}"),
    "S3ToSqlOperator": _loads("s3://{s3_bucket}/{s3_key}", "{schema}.{table}"),
    "SnowflakeCheckOperator": DataOperator("snowflake"),
    "SnowflakeIntervalCheckOperator": _checks("snowflake"),
    "SnowflakeOperator": DataOperator("snowflake"),
    "SnowflakeSqlApiOperator": DataOperator("snowflake"),
    "SnowflakeValueCheckOperator": DataOperator("snowflake"),
    "SparkSqlOperator": DataOperator("spark"),
    "SQLCheckOperator": DataOperator(),
    "SQLColumnCheckOperator": _checks(None),
    "SQLExecuteQueryOperator": DataOperator(),
    "SQLIntervalCheckOperator": _checks(None),
    "SqliteOperator": DataOperator("sqlite"),
    "SqlSensor": DataOperator(),
    "SQLTableCheckOperator": _checks(None),
    "SQLThresholdCheckOperator": DataOperator(),
    "SQLToGoogleSheetsOperator": DataOperator(),
    "SqlToS3Operator": DataOperator(query="query", target="s3://{s3_bucket}/{s3_key}"),
    "SqlToSlackApiFileOperator": DataOperator(),
    "SqlToSlackWebhookOperator": DataOperator(),
    "SQLValueCheckOperator": DataOperator(),
    "TrinoOperator": DataOperator("trino"),
    "TrinoToGCSOperator": _to_gcs("trino"),
    "TrinoToMySqlOperator": _to_mysql("trino"),
    "VerticaOperator": DataOperator("vertica"),
}

DATA_FREE_OPERATORS = frozenset(
    {
        "BranchDateTimeOperator",
        "BranchDayOfWeekOperator",
        "DateTimeSensor",
        "DateTimeSensorAsync",
        "DayOfWeekSensor",
        "DiscordWebhookOperator",
        "DummyOperator",
        "EmailOperator",
        "EmptyOperator",
        "ExternalTaskMarker",
        "ExternalTaskSensor",
        "LatestOnlyOperator",
        "SlackAPIPostOperator",
        "SlackWebhookOperator",
        "TelegramOperator",
        "TimeDeltaSensor",
        "TimeDeltaSensorAsync",
        "TimeSensor",
        "TimeSensorAsync",
        "TriggerDagRunOperator",
        "WaitSensor",
    }
)

_OPAQUE_WORK = {
    "^@task.bash$|Bash|SSH": "runs a shell command",
    "Pod|Docker|Ecs|docker|kubernetes": "runs a container",
    "^@|Python|ShortCircuit": "runs Python code",
}


def opaque_work(operator: str) -> str:
    """What a task does that cannot be seen, as the end of a sentence."""
    matches = (work for pattern, work in _OPAQUE_WORK.items() if re.search(pattern, operator))
    return next(matches, "is an operator that is not known")
