"""What every matplotlib figure shares. Nothing here touches pyplot or the user's settings."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct with impaired colour vision, then some more.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31", "#555555", "#a5aa00"]
# Without dates, the same results give the same bytes.
METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@contextlib.contextmanager
def drawing(font_size: float = 9, font: str = "sans-serif") -> Iterator[None]:
    settings: Any = {"font.size": font_size, "font.family": font, "pdf.fonttype": 42, "svg.hashsalt": "restir"}
    # A name such as "$5 or $6" is text, and no formula.
    settings |= {"text.parse_math": False, "image.composite_image": False}
    with matplotlib.style.context("default"), matplotlib.rc_context(settings):
        yield


def encode(figure: Figure, extensions: Sequence[str], dpi: float = 300) -> dict[str, bytes]:
    files = {}
    for extension in extensions:
        file = io.BytesIO()
        quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if extension == "png" else {}
        figure.savefig(file, format=extension, dpi=dpi, metadata=METADATA[extension], **quick)
        files[extension] = file.getvalue()
    return files
