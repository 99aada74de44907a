"""Reads Python without running it: a bounded partial evaluator over `ast`.

`evaluator.Evaluator` works out what it can of a file in a `repository.Repository`. It knows no framework:
calls that leave the repository go to a `values.Host`, which gives them their meaning.
"""
