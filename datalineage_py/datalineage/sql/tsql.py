"""Where T-SQL's statements end, as it needs no semicolons."""

from __future__ import annotations

from sqlglot.tokenizer_core import Token, TokenType

_CHANGES_ROWS = ("insert", "update", "delete", "merge")
_STARTS = frozenset(
    (
        *_CHANGES_ROWS,
        *[
            "select",
            "set",
            "create",
            "alter",
            "drop",
            "truncate",
            "declare",
            "if",
            "else",
            "while",
            "begin",
            "end",
            "exec",
            "execute",
            "print",
            "use",
        ],
    )
)
# A keyword that follows one of these goes on with the statement.
_JOINERS = frozenset(
    [
        "union",
        "all",
        "except",
        "intersect",
        "as",
        "for",
        "then",
        "on",
        "after",
        "of",
        "or",
        "table",
        "view",
        "grant",
        "revoke",
        ",",
    ]
)
_OPTIONS = ("(", "ties", "schemabinding", "encryption", "view_metadata")
_LITERALS = (TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.IDENTIFIER)


def implied_ends(tokens: list[Token]) -> list[int]:
    """The position of each token that starts a further statement."""
    ends = []
    depth, previous = 0, ""
    awaited: tuple[str, ...] = ()  # keywords that would still belong to the open statement
    for position, token in enumerate(tokens):
        word = "" if token.token_type in _LITERALS or previous in ("@", "#", ".") else token.text.lower()
        if word in ("(", "case") or (depth and word in (")", "end")):
            depth += 1 if word in ("(", "case") else -1
        elif not depth and word == "with" and _names_a_cte(tokens[position + 1 : position + 4]):
            if position and previous not in _JOINERS and "select" not in awaited:
                ends.append(position)
            awaited = _awaited_after(word, awaited)
        elif not depth and (word in _STARTS or word == "values" or position == 0):
            # `set nocount on` is the one statement that ends in a joiner.
            is_joined = previous in _JOINERS and not (previous == "on" and awaited == ("on",))
            if position and word not in awaited and word != "values" and not is_joined:
                ends.append(position)
            if not (awaited == ("set", "values") and (is_joined or word in awaited)):
                awaited = _awaited_after(word, awaited)
        previous = word
    return ends


def _names_a_cte(following: list[Token]) -> bool:
    """WITH also brings in hints and options."""
    words = [token.text.lower() for token in following]
    return len(words) == 3 and words[0] not in _OPTIONS and (words[1] == "(" or words[1:] == ["as", "("])


def _awaited_after(word: str, awaited: tuple[str, ...]) -> tuple[str, ...]:
    if word == "set" and "set" not in awaited:
        return ("on",)
    return {
        "with": ("select", *_CHANGES_ROWS),
        "insert": ("select", "exec", "execute"),
        "update": ("set",),
        "merge": ("set", "values"),
        "alter": ("alter", "drop", "set") if not awaited else (),
    }.get(word, ())
