"""Tells a method's bias from its noise, by what its independent runs have in common."""

import math
from typing import Any

import numpy as np

from .._jobs import Image
from .._statistics import LUMINANCE, Values, difference_reach, z_scores
from ..arrays import without_bins
from .regions import Mask
from .scoring import Judge, Scores, Verdict, channel_mean, finite

# These weigh squared linear errors by the reference alone, so they split exactly.
SPLIT_METRICS = ["mse", "relmse", "nmse"]
BLOCKS_ACROSS = 48


def neighbour_correlation(noise: Image, mask: Mask) -> float:
    """Of zero-mean noise in pixels that touch, side by side or one above the other, with both in the mask."""
    products = squares = 0.0
    for values, inside in ((noise, mask), (noise.T, mask.T)):
        both = inside[1:] & inside[:-1]
        first, second = values[1:] * both, values[:-1] * both
        products += float((first * second).sum(dtype=np.float64))
        squares += float((first * first + second * second).sum(dtype=np.float64)) / 2
    return products / squares if squares > 0 else math.nan


class BiasMeter:
    """Takes each run's image of one frame."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._block = -(-min(judge.reference.image.shape[:2]) // BLOCKS_ACROSS)
        self._sum = np.zeros(judge.reference.image.shape)
        self._scores: list[dict[str, Scores]] = []
        self._means: list[tuple[Values, Values]] = []
        self._correlations: list[list[float]] = []
        self._last_error: Image | None = None
        halves = judge.reference.halves or (judge.reference.image,) * 2
        self._reference_means = [self._luminances(half) for half in halves]

    def add(self, image: Image, verdict: Verdict) -> None:
        self._sum += image
        self._scores.append(verdict.scores)
        if self._last_error is not None:
            # What differs between two runs is noise alone: no bias, and nothing of the reference.
            noise = channel_mean(verdict.error - self._last_error)
            self._correlations.append([neighbour_correlation(noise, mask) for mask in self._judge.masks.values()])
        self._last_error = verdict.error
        self._means.append(self._luminances(image))

    def z_map(self) -> Image | None:
        """For each pixel, the z-score of its block's mean luminance against the reference's."""
        if len(self._means) < 2:
            return None
        ours, theirs = (np.array([blocks for blocks, _ in side]) for side in (self._means, self._reference_means))
        enlarged = z_scores(ours, theirs).repeat(self._block, axis=0).repeat(self._block, axis=1)
        return enlarged[: self._sum.shape[0], : self._sum.shape[1]].astype(np.float32)

    def summary(self) -> dict[str, dict[str, Any]]:
        """By region."""
        count, halves = len(self._scores), self._judge.reference.halves
        of_mean = self._judge.errors((self._sum / count).astype(np.float32))
        floor = self._judge.errors(halves[0]) if halves else None
        ours, theirs = (np.array([regions for _, regions in side]) for side in (self._means, self._reference_means))
        summary: dict[str, dict[str, Any]] = {}
        for column, region in enumerate(self._judge.masks):
            variance: Scores = dict.fromkeys(SPLIT_METRICS)
            squared_bias: Scores = dict.fromkeys(SPLIT_METRICS)
            for metric in SPLIT_METRICS if count > 1 else []:
                # A run's error is bias² + variance + floor, and that of the runs' mean has variance / count instead.
                each = np.array([scores[region][metric] for scores in self._scores], float).mean()
                spread = float(each - of_mean[region][metric]) * count / (count - 1)
                rest = of_mean[region][metric] - spread / count - (floor[region][metric] if floor else 0)
                variance[metric], squared_bias[metric] = finite(spread), finite(rest)
            level = float(theirs[:, column].mean())
            bias = float(ours[:, column].mean()) / level - 1 if level > 0 else None
            reach = difference_reach(ours[:, column], theirs[:, column])
            interval = None if bias is None or reach is None else [bias - reach / level, bias + reach / level]
            summary[region] = {"variance": variance, "squared_bias": squared_bias}
            summary[region] |= {"mean_bias": bias, "mean_bias_interval": interval}
            correlations = [pair[column] for pair in self._correlations]
            summary[region]["correlation"] = finite(sum(correlations) / len(correlations)) if correlations else None
        return summary

    def _luminances(self, image: Image) -> tuple[Values, Values]:
        """The mean of each block, and of each region."""
        luminance = without_bins(image) @ LUMINANCE
        blocks = luminance
        for axis, length in enumerate(luminance.shape):
            starts = np.arange(0, length, self._block)
            blocks = np.add.reduceat(blocks, starts, axis) / np.expand_dims(np.diff(starts, append=length), 1 - axis)
        return blocks, np.array([luminance[mask].mean() for mask in self._judge.masks.values()])
