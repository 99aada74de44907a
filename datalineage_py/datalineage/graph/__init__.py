"""The fact types, one identity per table, owners, and the store."""
