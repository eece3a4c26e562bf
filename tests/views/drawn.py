"""Reads back what a picture drew, from its SVG."""

import re
from xml.etree import ElementTree


def panel(picture, position):
    """One operand's cells, or the iteration space's for None: {index: (text, classes)}."""
    marker = 'data-loops="[^"]*"' if position is None else f'data-grid="{position}"'
    return cells(re.search(f"<div {marker}>(.*?)</div>", picture.html, re.DOTALL)[1])


def cells(markup):
    return {
        tuple(int(index) for index in at.split(",") if index): (re.sub("<[^>]*>", "", inside), set(classes.split()))
        for classes, at, inside in re.findall(r'<g class="(cell[^"]*)" data-at="([^"]*)">(.*?)</g>', markup)
    }


def marked(drawn, name):
    return {index for index, (_, classes) in drawn.items() if name in classes}


def words(picture):
    """The terminal's text, with its wrapping and padding undone."""
    return " ".join(picture.text.split())


def saved_texts(picture, folder):
    """Each piece of text in the saved file, which has to be well-formed XML."""
    root = ElementTree.parse(picture.save(folder / "picture.svg", overwrite=True)).getroot()
    return ["".join(element.itertext()) for element in root.iter("{http://www.w3.org/2000/svg}text")]
