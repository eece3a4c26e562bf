"""The few things that every SVG picture needs."""

import re
from collections.abc import Iterable, Sequence
from html import escape

CHARACTER_WIDTH = 7.85
"""Of the 13 px monospaced font."""
LINE_HEIGHT = 18
_GAP = 10
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def svg_element(width: float, height: float, body: str, css_class: str = "") -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{css_class}" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}">{body}</svg>'
    )


def svg_size(svg: str) -> tuple[float, float]:
    """From the root's `viewBox`."""
    *_, width, height = re.findall(r'viewBox="([^"]*)"', svg)[0].split()
    return float(width), float(height)


def text_row(number: int, markup: str, left: float = 0) -> str:
    """One line of monospaced text."""
    baseline = (number + 1) * LINE_HEIGHT - 5
    return f'<text class="irviz-svg-text" xml:space="preserve" x="{left:.0f}" y="{baseline}">{markup}</text>'


def text_svg(lines: Sequence[str]) -> str:
    width = max(map(len, lines), default=0) * CHARACTER_WIDTH
    rows = "".join(text_row(number, escape(line)) for number, line in enumerate(lines))
    return svg_element(width + 1, len(lines) * LINE_HEIGHT, rows)


def stacked_svg(parts: Iterable[str]) -> str:
    body, width, top = "", 0.0, 0.0
    for part in parts:
        part_width, part_height = svg_size(part)
        # The wrapper fixes the size of a part that would otherwise stretch to fit its page.
        body += f'<svg y="{top:.0f}" width="{part_width:.0f}" height="{part_height:.0f}">{_element(part)}</svg>'
        width, top = max(width, part_width), top + part_height + _GAP
    return svg_element(width, max(top - _GAP, 0), body)


def _element(svg: str) -> str:
    """Without the XML declaration that some libraries put first."""
    return svg[svg.index("<svg") :]


def standalone_svg(svg: str, css: str) -> str:
    """A file's worth: on a white page, with the light theme's colours written out, as editors know no variables."""
    width, height = svg_size(svg)
    inner = f'<svg x="{_GAP}" y="{_GAP}" width="{width:.0f}" height="{height:.0f}">{_element(svg)}</svg>'
    body = f'<style><![CDATA[{css}]]></style><rect class="irviz-svg-page" width="100%" height="100%"/>{inner}'
    document = _NOT_XML.sub("\ufffd", svg_element(width + 2 * _GAP, height + 2 * _GAP, body, "irviz"))
    light = dict(re.findall(r"(--irviz-[\w-]+): ([^;]+);", css.partition("}")[0]))
    return re.sub(r"var\((--irviz-[\w-]+)\)", lambda found: light.get(found[1], found[0]).replace('"', "'"), document)
