"""The column resolver."""
