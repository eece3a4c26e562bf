"""Undo what editors, terminals and web pages do to text."""

import html
import re

from irviz.errors import SourceError
from irviz.sources.lexing import rewrite

_TERMINAL_COLOURS = r"\x1b\[[0-9;]*[mK]"
_ODD_SPACES = "[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]"
_INVISIBLE = "[\xad\u200b-\u200f\u2060\ufeff]"
_FORUM_PUNCTUATION = {"\u201c": '"', "\u201d": '"', "\u2192": "->", "\u2212": "-", "\u2026": "..."}


def plain_text(text: str) -> str:
    """Every line keeps its number, and MLIR's strings keep their characters."""
    if "\0" in text:
        raise SourceError("This source has NUL bytes, so it is binary, or text saved as UTF-16. Save it as UTF-8.")
    text = re.sub(_TERMINAL_COLOURS, "", text.replace("\r\n", "\n").replace("\r", "\n"))
    if "&lt;" in text and "<" not in text:
        text = html.unescape(text)
    if text.isascii():
        return text
    if broken := re.search("[\ud800-\udfff]", text):
        line = text.count("\n", 0, broken.start()) + 1
        raise SourceError(f"Line {line} has a character that is not valid Unicode. Read the file as UTF-8.")
    text = rewrite(f"[{''.join(_FORUM_PUNCTUATION)}]", lambda match: _FORUM_PUNCTUATION[match[0]], text)
    return rewrite(_INVISIBLE, "", rewrite(_ODD_SPACES, " ", text))
