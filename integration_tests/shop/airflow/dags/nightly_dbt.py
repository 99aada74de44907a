"""Builds the warehouse, then starts what depends on it."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG

with DAG(
    dag_id="nightly_dbt",
    schedule="0 2 * * *",
    start_date=datetime(2025, 1, 1),
    default_args={"owner": "Dana Okafor", "email": ["dana@shop.example"], "retries": 1},
):
    build = BashOperator(task_id="build", bash_command="dbt build --target prod", cwd="/opt/shop/dbt")
    start_crm = TriggerDagRunOperator(task_id="start_crm", trigger_dag_id="crm")

    build >> start_crm
