"""The lessons as data, and running them."""

import re
from pathlib import Path

import nbformat

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
LESSONS = [name for name in NOTEBOOKS if "clinic" not in name]


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=nbformat.NO_CONVERT)


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", ())


def exercise_name(code):
    return re.search(r'course\.check\("([^"]+)"', code)[1]


def solutions(notebook):
    """The code of each folded solution, by the name of its exercise."""
    cells = [cell for cell in notebook.cells if tagged(cell, "solution")]
    codes = [re.search(r"Solution</summary>\s*```python\n(.*?)```", cell.source, re.DOTALL)[1] for cell in cells]
    return {exercise_name(code): code for code in codes}
