"""Computes the churn model's features."""

from datetime import datetime

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG

with DAG(
    dag_id="churn",
    schedule="0 5 * * *",
    start_date=datetime(2025, 1, 1),
    default_args={"owner": "Mei Tanaka", "email": ["mei@shop.example"]},
):
    SparkSubmitOperator(
        task_id="compute_features",
        conn_id="spark",
        application="/opt/shop/spark/jobs/churn_features.py",
        name="churn_features",
    )
