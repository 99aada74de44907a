"""Pure functions of a graph."""
