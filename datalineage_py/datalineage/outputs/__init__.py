"""Answers and graphs as text, Markdown, JSON and warehouse rows."""
