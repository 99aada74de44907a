"""Lineage for dbt, Airflow and Spark."""
