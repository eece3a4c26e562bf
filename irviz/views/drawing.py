"""Lines of coloured text and blocks of SVG that know their own size, so that a picture needs no browser to lay out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from irviz.views.svg import CHARACTER_WIDTH, LINE_HEIGHT, svg_element, text_row


@dataclass(frozen=True)
class Line:
    markup: str = ""
    text: str = ""
    columns: int = 0
    """The room that it needs, which is more than its text where a script may put in a longer number."""

    def __add__(self, other: "Line | str") -> "Line":
        other = span(other) if isinstance(other, str) else other
        return Line(self.markup + other.markup, self.text + other.text, self.columns + other.columns)

    def padded(self, columns: int) -> "Line":
        spaces = " " * (columns - len(self.text))
        return Line(self.markup + spaces, self.text + spaces, max(columns, self.columns))


def span(text: str, css_class: str = "", *, room: int = 0, **data: int) -> Line:
    """A run of text. Keywords become `data-` attributes."""
    attributes = f' class="{css_class}"' if css_class else ""
    attributes += "".join(f' data-{name}="{value}"' for name, value in data.items())
    markup = f"<tspan{attributes}>{escape(text)}</tspan>" if attributes else escape(text)
    return Line(markup, text, max(room, len(text)))


def joined(separator: str, lines: Iterable[Line]) -> Line:
    parts = list(lines)
    text = separator.join(part.text for part in parts)
    spare = sum(part.columns - len(part.text) for part in parts)
    return Line(escape(separator).join(part.markup for part in parts), text, len(text) + spare)


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    markup: str

    def at(self, left: float, top: float) -> str:
        return f'<g transform="translate({left:.0f} {top:.0f})">{self.markup}</g>'

    def svg(self, css_class: str = "") -> str:
        return svg_element(self.width, self.height, self.markup, css_class)


def paragraph(lines: Sequence[Line]) -> Drawing:
    width = max((line.columns for line in lines), default=0) * CHARACTER_WIDTH
    return Drawing(width, len(lines) * LINE_HEIGHT, "".join(text_row(n, line.markup) for n, line in enumerate(lines)))


def column(parts: Iterable[Drawing], gap: float) -> Drawing:
    """One under the other."""
    markup, width, top = "", 0.0, 0.0
    for part in parts:
        if part.height:
            markup += part.at(0, top)
            width, top = max(width, part.width), top + part.height + gap
    return Drawing(width, max(top - gap, 0), markup)


def rows(parts: Iterable[Drawing], gap: float, page_width: float) -> Drawing:
    """Side by side, going on below where the page ends."""
    markup, width, left, top, bottom = "", 0.0, 0.0, 0.0, 0.0
    for part in parts:
        if left and left + part.width > page_width:
            left, top = 0, bottom + gap
        markup += part.at(left, top)
        width, bottom = max(width, left + part.width), max(bottom, top + part.height)
        left += part.width + gap
    return Drawing(width, bottom, markup)
