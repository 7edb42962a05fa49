"""Draws a study's figures, and writes them with its tables into one HTML file."""

import base64
from pathlib import Path
from typing import Any

import _restir
import numpy as np
from numpy.typing import ArrayLike

from .._jobs import Image, PathLike, make_job
from .regions import WHOLE_IMAGE
from .results import Record, Results, image_name
from .scoring import METRICS

# From no error to the top of the scale, rising steadily in lightness.
ERROR_COLOURS = ["#000004", "#3b1470", "#9c2a7c", "#ec6a4b", "#fcc35c", "#fffde0"]
# The share of the worst method's pixels that the scale covers.
SCALE_QUANTILE = 0.99


def _figure_name(image: str, suffix: str = "") -> str:
    return f"figures/{Path(image).stem}{suffix}.png"


def report_files(methods_of_scenes: list[int]) -> list[str]:
    """Every file in the folder of a study that has this many methods on each scene."""
    files = ["results.json", "results.csv", "report.html"]
    for scene, count in enumerate(methods_of_scenes):
        images = [image_name(scene, method) for method in (None, *range(count))]
        files += images + [_figure_name(image) for image in images]
        files += [_figure_name(image, "-error") for image in images[1:]]
    return files


def _coloured(shares: ArrayLike) -> Image:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in ERROR_COLOURS]) / 255
    positions = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(np.asarray(shares), positions, channel) for channel in stops.T], axis=2).astype(
        np.float32
    )


def _figure(file: Path, shown: Image) -> str:
    """Writes a lossless figure, and returns it as a data URL."""
    _restir.write_shown(file, shown)
    return "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()


def _tables(scene: Record, rows: list[Record]) -> list[Record]:
    tables = []
    for region in (WHOLE_IMAGE, *scene["regions"]):
        scores = [row if region == WHOLE_IMAGE else row["regions"][region] for row in rows]
        metrics = [name for name in METRICS if any(one[name] is not None for one in scores)]
        tables.append(
            {
                "region": None if region == WHOLE_IMAGE else region,
                "metrics": metrics,
                "lines": list(zip(rows, scores, strict=True)),
                "best": {name: min(one[name] for one in scores if one[name] is not None) for name in metrics},
                "noise": (scene["reference"]["noise"] or {}).get(region),
            }
        )
    return tables


def _section(results: Results, scene: Record, folder: Path) -> Record:
    rows = [row for row in results.rows if row["scene"] == scene["name"]]
    display = make_job(None, {"display": scene["job"]["display"]}, "results.json")
    reference = _restir.display(results.images[scene["reference"]["image"]], display)
    shown = [_restir.display(results.images[row["image"]], display) for row in rows]
    errors = [np.abs(image - reference).mean(axis=2) for image in shown]
    scale = max(*(float(np.quantile(error, SCALE_QUANTILE)) for error in errors), 1 / 255)
    pictures = [
        {
            "row": row,
            "image": _figure(folder / _figure_name(row["image"]), image),
            "error": _figure(folder / _figure_name(row["image"], "-error"), _coloured(error / scale)),
        }
        for row, image, error in zip(rows, shown, errors, strict=True)
    ]
    return {
        "scene": scene,
        "tables": _tables(scene, rows),
        "pictures": pictures,
        "reference_image": _figure(folder / _figure_name(scene["reference"]["image"]), reference),
        "error_scale": scale,
    }


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.4g} s"


def _figures(value: Any) -> str:
    return "n/a" if value is None else f"{value:#.3g}".rstrip(".")


def write_report(results: Results, folder: PathLike) -> None:
    """Writes results.csv, figures/ and report.html."""
    import jinja2  # noqa: PLC0415 (nothing else needs it)

    folder = Path(folder)
    _restir.check_outputs([folder / "results.csv", folder / "report.html"], [])
    (folder / "figures").mkdir(exist_ok=True)
    _restir.write_atomically(folder / "results.csv", results.csv().encode())
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": _duration, "figures": _figures}
    sections = [_section(results, scene, folder) for scene in results.data["scenes"]]
    page = environment.get_template("report.html.jinja").render(results.data, sections=sections, colours=ERROR_COLOURS)
    _restir.write_atomically(folder / "report.html", page.encode())
