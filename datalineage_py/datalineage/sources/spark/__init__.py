"""Lineage from the event logs that Spark writes."""

from datalineage.sources.spark.reader import read

__all__ = ["read"]
