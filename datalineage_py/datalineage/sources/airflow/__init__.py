"""`airflow://DIR`: DAGs, tasks and their SQL, from files that are never imported or run."""

from datalineage.sources.airflow.reader import read

__all__ = ["read"]
