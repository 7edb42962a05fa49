"""Images as NumPy arrays: files, the display transform and metrics."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import _restir
import numpy as np
from numpy.typing import ArrayLike

from ._jobs import Image, PathLike, make_job
from .arrays import Picture, picture


def _sequence_numbers(pattern: Path) -> range:
    """Those of the files that a name such as out.####.exr stands for."""
    parts = re.fullmatch(r"(.*?)#+([^#]*)", pattern.name)
    if parts is None or pattern.exists() or not pattern.parent.is_dir():
        return range(0)
    name = re.compile(re.escape(parts[1]) + r"([0-9]{1,9})" + re.escape(parts[2]))
    numbers = {int(match[1]) for file in pattern.parent.iterdir() if (match := name.fullmatch(file.name))}
    numbers = {number for number in numbers if _restir.numbered(pattern, number).exists()}
    # Every number in between too, so that a missing frame is an error.
    return range(min(numbers), min(numbers) + len(numbers)) if numbers else range(0)


def _read_one(file: PathLike, layer: str) -> Image:
    pixels = _restir.read_image(file, layer)
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def read(file: PathLike, layer: str = "") -> Picture:
    """The values that an image file stores, as float32: height x width x channels, or height x width for one channel.

    `layer` names an AOV in an EXR file. A name such as out.####.exr reads a sequence, with frames as the first axis.
    A histogram is height x width x bins x 3. PNG and JPG files give display values from 0 to 1.
    EXR files that restir rendered also give `times` and `bin_edges`.
    """
    numbers = _sequence_numbers(Path(file))
    files = [_restir.numbered(file, number) for number in numbers] or [Path(file)]
    images = [_read_one(one, layer) for one in files]
    if len({image.shape for image in images}) > 1:
        raise _restir.InputError(f"{os.fspath(file)}: the images of this sequence differ in size")
    job = json.loads(_restir.read_job_header(files[0]) or "null")
    return picture(images, job, numbers) if numbers else picture(images[0], job)


def bin_edges(file: PathLike) -> list[float]:
    """The optical lengths between the bins of a histogram's EXR file, both ends included. Other files have none."""
    return _restir.read_bin_edges(file)


def write(file: PathLike, image: ArrayLike, display: Mapping[str, Any] | None = None) -> None:
    """Writes linear RGB to .exr or .npy, or through the display transform to .png or .jpg."""
    _restir.write_picture(file, image, make_job(None, {"display": display}, "restir.write"), "")


def display(image: ArrayLike, **fields: Any) -> Image:
    """The display transform, with `exposure`, `tonemap` and `bloom` as in a job: sRGB values from 0 to 1."""
    return _restir.display(image, make_job(None, {"display": fields}, "restir.display"))


def metrics(
    image: ArrayLike | PathLike,
    reference: ArrayLike | PathLike,
    *,
    display: Mapping[str, Any] | None = None,
    mask: ArrayLike | None = None,
) -> dict[str, float]:
    """mse, display_mse, relmse, nmse and mape of two linear images, over the pixels where `mask` is true."""
    scored, truth = (
        _restir.read_radiance(one) if isinstance(one, str | os.PathLike) else np.asarray(one, np.float32)
        for one in (image, reference)
    )
    region = b""
    if mask is not None:
        inside = np.asarray(mask, bool)
        if inside.shape != truth.shape[:2]:
            raise _restir.InputError(f"the mask's shape is {inside.shape} and the reference's is {truth.shape}")
        region = inside.tobytes()
    scorer = _restir.Scorer(truth, make_job(None, {"display": display}, "restir.metrics"))
    return scorer.score(scored, [region])[0]
