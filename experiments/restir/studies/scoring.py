"""Every metric of an image, region by region."""

import functools
import importlib.util
import math

import _restir
import numpy as np

from .._jobs import Image
from .reference import Reference
from .regions import WHOLE_IMAGE, Mask

METRICS = ["mse", "corrected_mse", "display_mse", "relmse", "nmse", "mape", "flip"]

type Scores = dict[str, float | None]


@functools.cache
def has_flip() -> bool:
    return importlib.util.find_spec("flip_evaluator") is not None


def _flip_map(shown: Image, shown_reference: Image) -> Image:
    """LDR-FLIP at its default 67 pixels a degree."""
    import flip_evaluator  # noqa: PLC0415 (optional, and slow to import)

    errors = flip_evaluator.evaluate(shown_reference, shown, "LDR", inputsRGB=True, applyMagma=False)[0]
    return np.asarray(errors, np.float32).reshape(shown.shape[:2])


class Judge:
    """Scores images against the reference of one frame. A metric that cannot be had is None."""

    def __init__(self, reference: Reference, masks: dict[str, Mask], job: _restir.Job) -> None:
        self._reference, self._job = reference, job
        self._masks = {WHOLE_IMAGE: np.ones(reference.image.shape[:2], bool), **masks}
        self._scorer = reference.scorer(job)
        self._shown_reference = _restir.display(reference.image, job)

    def score(self, image: Image) -> dict[str, Scores]:
        """By region."""
        measured = self._scorer.score(image, [mask.tobytes() for mask in self._masks.values()])
        if has_flip():
            errors = _flip_map(_restir.display(image, self._job), self._shown_reference)
            for scores, mask in zip(measured, self._masks.values(), strict=True):
                scores["flip"] = float(errors[mask].mean(dtype=np.float64))
        return {
            region: {name: scores[name] if math.isfinite(scores.get(name, math.nan)) else None for name in METRICS}
            for region, scores in zip(self._masks, measured, strict=True)
        }

    def noise(self) -> dict[str, Scores] | None:
        """The reference's own error: one half differs from the mean of both as that mean does from the truth."""
        if self._reference.halves is None:
            return None
        scored = self.score(self._reference.halves[0])
        return {region: scores | {"corrected_mse": None} for region, scores in scored.items()}
