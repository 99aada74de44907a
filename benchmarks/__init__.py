"""Yardsticks for DataLineage's exactness and speed. Run each as `python -m benchmarks.NAME --help`."""
