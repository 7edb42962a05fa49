"""Pictures of histograms over path length: one pixel's response, and light in flight.

Both take histograms (height x width x bins x 3) by label, and the lengths between their bins. The last one, usually the
reference, picks the pixel and the exposure.
"""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._jobs import Image
from .._statistics import LUMINANCE
from ..images import display as display_transform

NARROWEST_TILE = 256
LABEL_HEIGHT = 24
MOST_FRAMES = 256


def typical_pixel(histogram: Image) -> tuple[int, int]:
    """The (x, y) of a pixel that is brighter than three quarters of the lit ones: neither dark nor a firefly."""
    totals = np.abs(np.asarray(histogram)).sum(axis=2) @ LUMINANCE
    order = np.argsort(totals, axis=None, kind="stable")
    y, x = np.unravel_index(order[-1 - np.count_nonzero(totals) // 4], totals.shape)
    return int(x), int(y)


def response_figure(
    histograms: Mapping[str, Image], edges: Sequence[float], pixel: tuple[int, int] | None = None
) -> Figure:
    """The luminance of each bin of the pixel (x, y), against optical length."""
    x, y = typical_pixel(list(histograms.values())[-1]) if pixel is None else pixel
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    lines = []
    for number, histogram in enumerate(histograms.values(), 1):
        style: dict[str, Any] = {"color": "black", "linewidth": 1.6} if 1 < number == len(histograms) else {}
        lines.append(axes.stairs(np.asarray(histogram[y, x]) @ LUMINANCE, edges, baseline=None, **style))
    for text in axes.legend(lines, list(histograms), frameon=False).get_texts():
        text.set_parse_math(False)
    axes.set(xlabel="Optical path length", ylabel="Luminance per unit length", title=f"Pixel ({x}, {y})")
    return figure


def caption(texts: Sequence[str], tile_width: int) -> NDArray[np.uint8]:
    """A strip with each text over its tile."""
    figure = Figure((tile_width * len(texts), LABEL_HEIGHT), dpi=1, facecolor="black")
    for number, text in enumerate(texts):
        size = 72 * min(14, 1.6 * tile_width / max(len(text), 1))
        style: dict[str, Any] = {"color": "white", "ha": "center", "va": "center", "size": size, "parse_math": False}
        figure.text((number + 0.5) / len(texts), 0.45, text, **style)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def light_in_flight(
    histograms: Mapping[str, Image], edges: Sequence[float], display: Mapping[str, Any] | None = None, fps: float = 15
) -> bytes:
    """A looping GIF of the histograms side by side, one bin after another. Past 256 bins, neighbours share a frame.

    `display` is a job's. Without it, the exposure takes the brightest hundredth of the lit bins to 1.
    """
    last = np.asarray(list(histograms.values())[-1])
    if display is None:
        lit = (last @ LUMINANCE)[last @ LUMINANCE > 0]
        display = {"exposure": float(np.clip(-np.log2(np.quantile(lit, 0.99)), -100, 100)) if lit.size else 0}
    bins, zoom = last.shape[2], math.ceil(NARROWEST_TILE / last.shape[1])
    tile_width, step = last.shape[1] * zoom, math.ceil(bins / MOST_FRAMES)
    labels = caption(list(histograms), tile_width)
    frames = []
    for first in range(0, bins, step):
        end = min(first + step, bins)
        tiles = [np.asarray(one)[:, :, first:end].mean(axis=2) for one in histograms.values()]
        shown = np.hstack([display_transform(tile, **display) for tile in tiles])
        pixels = np.rint(shown * 255).astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
        length = caption([f"length {(edges[first] + edges[end]) / 2:.5g}"], pixels.shape[1])
        picture = PIL.Image.fromarray(np.vstack([labels, pixels, length]))
        frames.append(picture.quantize(method=PIL.Image.Quantize.MAXCOVERAGE, dither=PIL.Image.Dither.NONE))
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=1000 / fps, loop=0)
    return file.getvalue()
