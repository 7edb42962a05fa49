"""The paper's figure: the whole image, and beside it a column of insets for each method and for the reference."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._jobs import Image
from ...arrays import to_bytes
from ..style import Rectangle, Style
from ..summary import Record
from ..tables import METRIC_TITLES, duration, figures
from .drawing import drawing, encode
from .insets import choose_insets
from .view import SceneView

INSET_COLOURS = ["#ff7f0e", "#1f9fff", "#2cc05c", "#e040c0", "#ffd400", "#00d0c0"]
MOST_COLUMNS = 6
GAP = 0.04  # inches
LARGEST_IMAGE_SHARE = 0.55


def _caption(view: SceneView, row: Record, metric: str) -> list[str]:
    error = figures(row[metric])
    if row["method"] != view.data["baseline"] and row["ratios"][metric] is not None:
        error += f" ({figures(row['ratios'][metric])}×{'?' if metric in row['unresolved'] else ''})"
    return [error, duration(row["seconds"]) + (", biased" if row["biased"] else "")]


def _show(figure: Figure, image: Image, left: float, top: float, width: float, height: float) -> Axes:
    """Places are in inches from the top left corner. A PDF gets the very pixels, without resampling or loss."""
    whole_width, whole_height = figure.get_size_inches()
    axes = figure.add_axes(
        (left / whole_width, 1 - (top + height) / whole_height, width / whole_width, height / whole_height)
    )
    axes.imshow(to_bytes(image), interpolation="none", aspect="auto", extent=(0, image.shape[1], image.shape[0], 0))
    axes.set_axis_off()
    return axes


def _outline(axes: Axes, rectangle: Rectangle, colour: str) -> None:
    x, y, width, height = rectangle
    axes.add_patch(patches.Rectangle((x, y), width, height, fill=False, edgecolor=colour, linewidth=1, clip_on=False))


def figure_insets(view: SceneView, style: Style) -> list[Rectangle]:
    insets = style.insets[view.scene["name"]]
    if not isinstance(insets, int):
        return insets
    assert view.reference is not None
    shortest = min(view.scene["job"]["size"])
    images = [view.shown(row) for row in view.rows if row["method"] in style.methods]
    return choose_insets(
        images, view.shown(view.reference), insets, style.inset_size or min(shortest, max(8, shortest // 6))
    )


def paper_figure(view: SceneView, style: Style, extensions: Sequence[str], dpi: float = 300) -> dict[str, bytes]:
    assert view.reference is not None
    rows = [row for method in style.methods for row in view.rows if row["method"] == method]
    names = [str(style.labels.get(row["method"], row["method"])) for row in rows] + ["Reference"]
    images = [view.shown(owner, style.display) for owner in (*rows, view.reference)]
    captions = [_caption(view, row, style.metric) for row in rows]
    captions.append([METRIC_TITLES[style.metric], f"{view.reference['spp']} spp" if "spp" in view.reference else ""])
    insets = figure_insets(view, style)

    # The image is as tall as a column of insets, unless it would then take most of the width.
    bands = math.ceil(len(names) / MOST_COLUMNS)
    columns = math.ceil(len(names) / bands)
    aspect = images[0].shape[1] / images[0].shape[0]
    stack, gaps = sum(height / width for _, _, width, height in insets), GAP * (len(insets) - 1)
    room = style.width - GAP * (columns + 2)
    cell = max((room - aspect * gaps) / (columns + aspect * stack), room * (1 - LARGEST_IMAGE_SHARE) / columns)
    image_width = room - columns * cell

    line = 1.25 * style.font_size / 72
    fitting = min(1, cell / (0.6 * style.font_size / 72 * max(len(text) for lines in captions for text in lines)))

    def wrapped(text: str, room: float, most_lines: int | None = None) -> str:
        letters = max(4, int(room / (0.58 * fitting * style.font_size / 72)))
        return "\n".join(textwrap.wrap(text, letters, max_lines=most_lines, placeholder="…"))

    heading, titles = wrapped(view.scene["name"], image_width), [wrapped(name, cell) for name in names]
    above = line * (0.3 + fitting * max(title.count("\n") + 1 for title in (heading, *titles)))
    band_height = above + cell * stack + gaps + (2 * fitting + 0.4) * line

    with drawing(style.font_size * fitting, style.font):
        figure = Figure((style.width, bands * band_height))

        def write(x: float, y: float, text: str, align: str, weight: str = "normal") -> None:
            place = (x / style.width, 1 - y / (bands * band_height))
            figure.text(*place, text, ha="center", va=align, weight=weight, linespacing=1.2)

        # Of the last method, which is as a rule the paper's own.
        whole = _show(figure, images[-2], GAP, above, image_width, image_width / aspect)
        write(GAP + image_width / 2, above - 0.15 * line, heading, "bottom")
        write(
            GAP + image_width / 2, above + image_width / aspect + 0.25 * line, wrapped(names[-2], image_width, 2), "top"
        )
        for inset, colour in zip(insets, INSET_COLOURS, strict=False):
            _outline(whole, inset, colour)
        best = min((row[style.metric] for row in rows if row[style.metric] is not None), default=math.nan)
        for number, image in enumerate(images):
            left, top = 2 * GAP + image_width + number % columns * (cell + GAP), number // columns * band_height + above
            write(left + cell / 2, top - 0.15 * line, titles[number], "bottom")
            for (x, y, width, height), colour in zip(insets, INSET_COLOURS, strict=False):
                axes = _show(figure, image[y : y + height, x : x + width], left, top, cell, cell * height / width)
                _outline(axes, (0, 0, width, height), colour)
                top += cell * height / width + GAP
            wins = number < len(rows) and len(rows) > 1 and rows[number][style.metric] == best
            write(left + cell / 2, top - GAP + 0.25 * line, captions[number][0], "top", "bold" if wins else "normal")
            write(left + cell / 2, top - GAP + (0.25 + fitting) * line, captions[number][1], "top")
        return encode(figure, extensions, dpi)
