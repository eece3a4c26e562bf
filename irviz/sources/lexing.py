"""Just enough of MLIR's tokens to edit its text and leave strings and comments alone."""

import re
from collections.abc import Callable

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
COMMENT = r"//[^\n]*"
VALUE = r"%[\w$.\-]+"
QUOTED_OR_COMMENT = re.compile(f"{STRING}|{COMMENT}")

_CLOSERS = {"(": ")", "<": ">"}

Replacement = str | Callable[[re.Match[str]], str]


def rewrite(pattern: str, replacement: Replacement, text: str) -> str:
    """`re.sub`, for matches that start outside strings and comments. The number of lines stays the same."""
    if not re.search(pattern, text):
        return text

    def replace(match: re.Match[str]) -> str:
        if match["skipped"]:
            return match[0]
        new = replacement(match) if callable(replacement) else match.expand(replacement)
        return new + "\n" * (match[0].count("\n") - new.count("\n"))

    return re.sub(f"(?:{pattern})|(?P<skipped>{STRING}|{COMMENT})", replace, text)


def without_comments(text: str) -> str:
    return QUOTED_OR_COMMENT.sub(lambda match: match[0] if match[0][0] == '"' else "", text)


def closing(text: str, start: int) -> int | None:
    """The position just past the bracket that closes the `(` or `<` at `start`."""
    opener, depth = text[start], 0
    for token in re.compile(f"{STRING}|->|[()<>]").finditer(text, start):
        depth += (token[0] == opener) - (token[0] == _CLOSERS[opener])
        if depth == 0:
            return token.end()
    return None


def blank(text: str) -> str:
    """Spaces in its place, so that what follows keeps its line and column."""
    return re.sub(r"[^\n]", " ", text)
