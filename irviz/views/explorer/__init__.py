"""The one front end of the widget and the report: plain ES modules, joined into one script when it is needed."""

import base64
import gzip
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from html import escape

from irviz.views.files import VIEWS, asset
from irviz.views.picture import prose

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


@cache
def script(entry: str) -> str:
    """The module `explorer/<entry>` and all that it imports. Each keeps a scope of its own."""
    scopes: dict[str, str] = {}

    def resolved(name: str) -> str:
        def required(found: re.Match[str]) -> str:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            if path not in scopes:
                source = resolved(path)
                scopes[path] = f"{_EXPORT.sub('', source)}\nreturn {{ {', '.join(_EXPORT.findall(source))} }};"
            return f'const {found[1]} = modules["{path}"];'

        return _IMPORT.sub(required, asset(name))

    main = resolved(f"explorer/{entry}")
    imported = "".join(f'modules["{path}"] = (() => {{\n{source}\n}})();\n' for path, source in scopes.items())
    return f"const modules = {{}};\n{imported}{main}"


@cache
def stylesheet() -> str:
    """Every view's, since any of them may appear."""
    names = {path.relative_to(VIEWS).as_posix() for path in VIEWS.rglob("*.css")}
    return "".join(map(asset, ["theme.css", *sorted(names - {"theme.css", "explorer/report.css"})]))


def packed(text: str) -> str:
    """Small, and safe to stand in a script element whatever text it holds."""
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def report_page(title: str, still: str, packs: Sequence[str]) -> str:
    """`still` is what shows where scripts do not run."""
    parts = {
        "title": escape(title),
        "style": stylesheet() + asset("explorer/report.css"),
        "still": still,
        "packs": "\n".join(f'<script type="application/gzip">{pack}</script>' for pack in packs),
        "script": script("report.js"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], asset("explorer/report.html"))


def understudy(still: str) -> str:
    """For the output after a widget's: hidden, unless that output shows nothing of ours."""
    note = prose("A still picture of the explorer. Run the cell to use it.", "muted").html
    style = f"<style>{asset('explorer/understudy.css')}</style>"
    return f'{style}<div class="irviz-understudy" hidden><div class="irviz">{note}</div>{still}</div>'
