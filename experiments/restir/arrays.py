"""NumPy arrays that know what they show."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import _restir
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._jobs import Image, make_job


class Picture(np.ndarray[Any, np.dtype[np.float32]]):
    """A float32 array that displays in Jupyter: (frames x) height x width (x bins) x 3, or one channel of an AOV.

    Only the array that restir returned has `times` and `bin_edges`. Those made from it have None.
    """

    times: NDArray[np.float64] | None = None
    """Of a sequence: the scene time of each frame, in seconds."""
    bin_edges: NDArray[np.float64] | None = None
    """Of a histogram: the path lengths between its bins, with both ends."""
    display: Mapping[str, Any] | None = None
    """The display transform that Jupyter shows it with."""

    @staticmethod
    def of(values: ArrayLike) -> "Picture":
        """Any array, for Jupyter to show: linear RGB through the display transform, one channel in false colour."""
        return picture(values)

    def __array_finalize__(self, source: object) -> None:
        self.display = getattr(source, "display", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, context, return_scalar)

    def _repr_png_(self) -> bytes | None:
        """A sequence is shown by its last frame, and a histogram by its sum over the bins."""
        image = np.asarray(self if self.times is None else self[-1])
        if self.bin_edges is not None:
            image = without_bins(image, self.bin_edges[1] - self.bin_edges[0])
        if image.size == 0 or image.dtype.kind != "f":
            return None
        if image.ndim == 2:
            return png(false_color(image, *value_range(image), "viridis"))
        return png(shown(image, self.display)) if image.ndim == 3 and image.shape[2] == 3 else None


def picture(values: ArrayLike, job: Mapping[str, Any] | None = None, frames: Sequence[int] | None = None) -> Picture:
    """`job` is the resolved job that rendered `values`, and `frames` numbers the images of a sequence."""
    result = np.asarray(values, np.float32).view(Picture)
    if job:
        result.display = job.get("display")
        if frames is not None:
            result.times = job["start"] + np.array(frames) / job["fps"]
        if result.ndim == (4 if frames is None else 5):
            result.bin_edges = bin_edges(job["settings"])
    return result


def bin_edges(settings: Mapping[str, Any]) -> NDArray[np.float64]:
    """Of the histogram that an integrator's resolved settings ask for."""
    return np.linspace(settings["histogram.start"], settings["histogram.end"], settings["histogram.bins"] + 1)


def bin_width(settings: Mapping[str, Any]) -> float:
    """Of that histogram; 1 without one."""
    return float(np.diff(bin_edges(settings))[0]) if settings.get("histogram.bins") else 1


def without_bins(image: Image, width: float = 1) -> Image:
    """Of a histogram with bins of this width, the radiance in its range."""
    return image.sum(axis=2) * np.float32(width) if image.ndim == 4 else image


def shown(image: Image, display: Mapping[str, Any] | None) -> Image:
    """After the display transform."""
    return _restir.display(image, make_job(None, {"display": display}, "display"))


def value_range(values: Image) -> tuple[float, float]:
    """A scale that a few outliers do not stretch."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(np.quantile(finite, 0.995))) if finite.size else (0, 1)
    return low, high if high > low else float(finite.max(initial=low + 1))


def false_color(values: Image, low: float, high: float, colormap: str) -> NDArray[np.uint8]:
    from matplotlib import colormaps  # noqa: PLC0415 (slow to import)

    return np.asarray(colormaps[colormap]((np.asarray(values) - low) / (high - low), bytes=True))[..., :3]


def to_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Display values from 0 to 1 as 8-bit ones."""
    return image if image.dtype == np.uint8 else (image * 255 + 0.5).astype(np.uint8)


def png(image: NDArray[Any]) -> bytes:
    import PIL.Image  # noqa: PLC0415 (it comes with matplotlib)

    file = io.BytesIO()
    PIL.Image.fromarray(to_bytes(image)).save(file, "png", compress_level=1)
    return file.getvalue()
