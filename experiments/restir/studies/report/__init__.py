"""Draws a finished study: its tables, its figures, and one HTML file that holds them all."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import _restir

from ..._jobs import PathLike, to_value
from ..results import Results
from ..style import Style, read_style
from .view import SceneView, data_url

REPORT_FILES = ["results.csv", "results.tex", "report.html"]


def _style(results: Results, overrides: Sequence[Mapping[str, Any] | _restir.Value]) -> Style:
    data = results.data
    layers = [
        one if isinstance(one, _restir.Value) else to_value(one, "figure") for one in (data["figure"], *overrides)
    ]
    sizes = {scene["name"]: scene["job"]["size"] for scene in data["scenes"]}
    return read_style(layers, sizes, list(dict.fromkeys(row["method"] for row in results.rows)), data["metric"])


def _views(results: Results) -> list[SceneView]:
    return [SceneView(results, index) for index in range(len(results.data["scenes"]))]


def notebook_figures(results: Results) -> list[str]:
    """The paper's figure of each scene, as a data URL."""
    from .figure import paper_figure  # noqa: PLC0415 (matplotlib is slow to import)

    style = _style(results, [])
    return [
        data_url("png", paper_figure(view, style, ["png"], 150)["png"]) for view in _views(results) if view.reference
    ]


def write_report(results: Results, folder: PathLike, styles: Sequence[Mapping[str, Any] | _restir.Value] = ()) -> None:
    """Writes results.csv, results.tex, figures/ and report.html. `styles` override the study's `figure`, in order."""
    from .page import render_page  # noqa: PLC0415 (matplotlib is slow to import)

    folder, style = Path(folder), _style(results, styles)
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    _restir.check_outputs([folder / name for name in REPORT_FILES], [])
    _restir.write_atomically(folder / "results.csv", results.csv().encode())
    _restir.write_atomically(folder / "results.tex", results.latex().encode())
    page = render_page(results, _views(results), style, folder / "figures")
    _restir.write_atomically(folder / "report.html", page.encode())


def parse_assignment(text: str) -> dict[str, Any]:
    """KEY=VALUE, where VALUE is JSON or a bare word, and KEY may name a field: display.exposure=1."""
    key, equals, word = text.partition("=")
    if not (key and equals):
        raise _restir.InputError(f"--set {text}: expected NAME=VALUE")
    try:
        value = json.loads(word)
    except ValueError:
        value = word
    outer, dot, inner = key.partition(".")
    return {outer: {inner: value} if dot else value}
