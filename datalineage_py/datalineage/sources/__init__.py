"""Readers that turn a tool's files into facts."""
