"""Pictures in false colour: errors, bias and audit views. Each kind has one scale for all methods."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps, colors

from ..._jobs import Image
from ...arrays import false_color, png, shown, value_range
from .view import SceneView

# The share of the worst method's pixels that the error's scale covers.
SCALE_QUANTILE = 0.99
Z_RANGE = 5


@dataclass(frozen=True)
class Layer:
    key: str
    title: str
    explanation: str
    pictures: dict[int, bytes]
    """PNG files, by the number of the method."""
    scale: tuple[float, float, list[str]] | None
    """Its ends, and colours from one to the other."""


def _layer(key: str, title: str, explanation: str, maps: dict[int, Image], low: float, high: float, name: str) -> Layer:
    with ThreadPoolExecutor() as threads:
        encoded = threads.map(png, [false_color(values, low, high, name) for values in maps.values()])
    pictures = dict(zip(maps, encoded, strict=True))
    stops = [colors.to_hex(colour) for colour in colormaps[name](np.linspace(0, 1, 11))]
    return Layer(key, title, explanation, pictures, (low, high, stops))


def error_layers(view: SceneView) -> list[Layer]:
    if view.reference is None:
        return []

    def stored(key: str) -> dict[int, Image]:
        return {number: view.images[row[key]] for number, row in enumerate(view.rows) if row[key]}

    third = np.full(3, 1 / 3, np.float32)
    errors = {n: np.abs(view.shown(row) - view.shown(view.reference)) @ third for n, row in enumerate(view.rows)}
    top = max(*(float(np.quantile(error, SCALE_QUANTILE)) for error in errors.values()), 1 / 255)
    error_text = "The mean absolute difference from the reference, after the display transform, with the first seed."
    z_text = (
        "How many standard errors the mean of all seeds lies from the reference, in small blocks of luminance. Red is "
        "too bright and blue too dark. An unbiased method shows speckle, with 1 block in 370 beyond ±3; where rare "
        "bright paths were missed, it shows blue."
    )
    layers = [
        _layer("error", "Error", error_text, errors, 0, top, "magma"),
        _layer("flip", "FLIP", "The perceived difference, with the first seed.", stored("flip_map"), 0, 1, "magma"),
        _layer("z", "Bias (z-score)", z_text, stored("z_map"), -Z_RANGE, Z_RANGE, "RdBu_r"),
    ]
    return [layer for layer in layers if layer.pictures]


def audit_layers(view: SceneView) -> list[Layer]:
    """The integrators' own AOVs, of the last scored frame with the first seed."""
    layers = []
    for name in dict.fromkeys(name for row in view.rows for name in row["audit"]):
        maps = {n: view.images[row["audit"][name]] for n, row in enumerate(view.rows) if name in row["audit"]}
        if all(values.shape[2:] == (3,) for values in maps.values()):
            pictures = {number: png(shown(values, view.scene["job"]["display"])) for number, values in maps.items()}
            layers.append(Layer(f"audit-{name}", name, "", pictures, None))
            continue
        maps = {number: values.reshape(*values.shape[:2], -1)[..., 0] for number, values in maps.items()}
        ends = value_range(np.concatenate([values.ravel() for values in maps.values()]))
        layers.append(_layer(f"audit-{name}", name, "", maps, *ends, "viridis"))
    return layers
