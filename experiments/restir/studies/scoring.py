"""Every metric of an image, region by region."""

import functools
import importlib.util
import math
from collections.abc import Iterable
from dataclasses import dataclass

import _restir
import numpy as np

from .._jobs import Image
from ..arrays import without_bins
from .reference import Reference
from .regions import WHOLE_IMAGE, Mask

# Lower is better in all of these, so they have ratios.
METRICS = ["mse", "corrected_mse", "display_mse", "relmse", "nmse", "mape", "flip", "flicker", "mse_time"]

type Scores = dict[str, float | None]


@functools.cache
def has_flip() -> bool:
    return importlib.util.find_spec("flip_evaluator") is not None


def _flip_map(shown: Image, shown_reference: Image) -> Image:
    """LDR-FLIP at its default 67 pixels a degree."""
    import flip_evaluator  # noqa: PLC0415 (optional, and slow to import)

    errors = flip_evaluator.evaluate(shown_reference, shown, "LDR", inputsRGB=True, applyMagma=False)[0]
    return np.asarray(errors, np.float32).reshape(shown.shape[:2])


@dataclass(frozen=True)
class Verdict:
    scores: dict[str, Scores]
    """By region."""
    error: Image
    """After the display transform."""
    flip: Image | None


class Judge:
    """Scores images against the reference of one frame. A metric that cannot be had is None."""

    def __init__(self, reference: Reference, masks: dict[str, Mask], job: _restir.Job, bin_width: float) -> None:
        self.reference, self._job, self._bin_width = reference, job, bin_width
        self.masks = {WHOLE_IMAGE: np.ones(reference.image.shape[:2], bool), **masks}
        self._mask_bytes = [b"", *(mask.tobytes() for mask in masks.values())]
        halves = reference.halves
        self._scorer = _restir.Scorer(*halves, job) if halves else _restir.Scorer(reference.image, job)

    @functools.cached_property
    def _shown_reference(self) -> Image:
        return _restir.display(without_bins(self.reference.image, self._bin_width), self._job)

    def errors(self, image: Image) -> dict[str, dict[str, float]]:
        """By region, the metrics that are quick to compute."""
        return dict(zip(self.masks, self._scorer.score(image, self._mask_bytes), strict=True))

    def judge(self, image: Image, previous: Verdict | None) -> Verdict:
        """`previous` is that on the frame before."""
        shown = _restir.display(without_bins(image, self._bin_width), self._job)
        error = shown - self._shown_reference
        maps = {"flip": _flip_map(shown, self._shown_reference)} if has_flip() else {}
        if previous:
            maps["flicker"] = channel_mean(np.square(error - previous.error))
        measured = self.errors(image)
        for region, mask in self.masks.items():
            measured[region] |= {name: float(values[mask].mean(dtype=np.float64)) for name, values in maps.items()}
        scores = {region: {name: finite(own.get(name)) for name in METRICS} for region, own in measured.items()}
        return Verdict(scores, error, maps.get("flip"))


def channel_mean(image: Image) -> Image:
    return np.asarray((image[..., 0] + image[..., 1] + image[..., 2]) / 3, np.float32)


def finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def mean_scores(frames: Iterable[Scores]) -> Scores:
    """Over the frames that have each score."""
    frames = list(frames)
    present = {name: [value for one in frames if (value := one[name]) is not None] for name in METRICS}
    return {name: sum(values) / len(values) if values else None for name, values in present.items()}


def noise_floor(judges: list[Judge]) -> dict[str, Scores] | None:
    """The reference's own error: one half differs from the mean of both as that mean does from the truth."""
    frames, verdict = [], None
    for judge in judges:
        if judge.reference.halves is None:
            return None
        verdict = judge.judge(judge.reference.halves[0], verdict)
        frames.append(verdict.scores)
    return {region: mean_scores(one[region] for one in frames) | {"corrected_mse": None} for region in frames[0]}
