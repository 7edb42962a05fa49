"""The bias test: do two estimators converge to the same image?

Reuse correlates pixels and frames, so the only variance that can be trusted is that between independent runs. The test
takes a stack of runs of each estimator, wherever they came from, and compares the means of blocks of pixels.

    result = check_bias("box.json", {"integrator": "restir_di", "history": 8}, {"integrator": "direct"}, spp=4)
    assert result.passed, result
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from ._jobs import Image, make_job
from ._statistics import LUMINANCE as LUMINANCE
from ._statistics import Values, t_statistics, welch
from .renderer import Source, prepare
from .scene import Scene

MIN_RUNS = 32


@dataclass(frozen=True)
class BiasResult:
    """True only if the verdict is "pass"."""

    verdict: Literal["pass", "fail", "inconclusive"]
    difference: float
    """Of the images' mean luminance, relative to the reference's."""
    half_width: float
    """Of the confidence interval around `difference`."""
    p_value: float
    """The smallest of all tests, after Holm's correction."""
    rejected: tuple[str, ...]
    """The means that differ, each with its relative difference, the most certain first."""

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        text = f"{self.verdict}: image mean {self.difference:+.3%} ± {self.half_width:.3%}, p = {self.p_value:.2g}"
        if self.rejected:
            text += f"; {len(self.rejected)} means differ: " + ", ".join(self.rejected[:4])
        return text


def holm(p_values: Values) -> Values:
    """Holm's adjusted p-values (1979). Rejecting those under alpha errs at all with probability at most alpha."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _means(stack: NDArray[Any], rows: int, columns: int) -> tuple[list[str], Values]:
    """Each run's mean luminance, then its mean of each channel over the image and over each block."""
    whole = stack.mean(axis=(1, 2), dtype=np.float64)
    names = ["image luminance", *(f"image {channel}" for channel in "RGB")]
    parts = [(whole @ LUMINANCE)[:, None], whole]
    for row, band in enumerate(np.array_split(stack, min(rows, stack.shape[1]), axis=1)):
        for column, block in enumerate(np.array_split(band, min(columns, stack.shape[2]), axis=2)):
            names += [f"row {row} column {column} {channel}" for channel in "RGB"]
            parts.append(block.mean(axis=(1, 2), dtype=np.float64))
    return names, np.concatenate(parts, axis=1)


def bias_test(
    test: ArrayLike,
    reference: ArrayLike,
    *,
    blocks: int | tuple[int, int] = 4,
    alpha: float = 0.01,
    tolerance: float = 0.01,
) -> BiasResult:
    """Compares two stacks (runs x height x width x 3) of 32 or more independent runs each.

    The image is cut into `blocks` x `blocks` parts, or (rows, columns). Each channel of each part and of the whole gets
    a Welch t-test, and Holm's correction keeps the chance of any false alarm at `alpha`. The verdict is:

    - "fail" if a test rejects, or a pixel is not finite;
    - "inconclusive" if not, but the 1 - `alpha` interval on the image mean is wider than ±`tolerance` or centred
      outside it, or the reference is black: render more;
    - "pass" otherwise.
    """
    first, second = np.asarray(test), np.asarray(reference)
    if first.ndim != 4 or first.shape[3] != 3 or first.shape[1:] != second.shape[1:]:
        raise ValueError(f"expected two stacks of runs x height x width x 3, found {first.shape} and {second.shape}")
    if min(len(first), len(second)) < MIN_RUNS:
        raise ValueError(f"each stack needs {MIN_RUNS} runs or more, found {len(first)} and {len(second)}")
    grid = (blocks, blocks) if isinstance(blocks, int) else blocks
    names, ours = _means(first, *grid)
    _, theirs = _means(second, *grid)
    if not (np.isfinite(ours).all() and np.isfinite(theirs).all()):
        return BiasResult("fail", np.nan, np.nan, 0.0, ("some pixels are not finite",))

    expected = theirs.mean(axis=0)
    difference = ours.mean(axis=0) - expected
    error, freedom = welch(ours, theirs)
    p_values = holm(2 * stats.t.sf(t_statistics(difference, expected, error, expected[0]), freedom))
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = difference / np.abs(expected)
        half_width = float(stats.t.isf(alpha / 2, freedom[0]) * error[0] / abs(expected[0]))

    rejected = tuple(f"{names[i]} {relative[i]:+.2%}" for i in np.argsort(p_values) if p_values[i] < alpha)
    resolved = half_width <= tolerance and abs(relative[0]) <= tolerance
    verdict: Literal["pass", "fail", "inconclusive"] = "fail" if rejected else "pass" if resolved else "inconclusive"
    return BiasResult(verdict, float(relative[0]), half_width, float(p_values.min()), rejected)


def render_stack(source: Source, runs: int = MIN_RUNS, *, first_seed: int = 0, **keys: Any) -> Image:
    """Renders a job `runs` times, with seeds from `first_seed` on, each with a `history` of its own.

    `source` and `keys` are those of `restir.render`. The scene is loaded once and no file is written. A sequence gives
    its last image. Raises ArithmeticError if any sample was not finite.
    """
    if "seed" in keys:
        raise TypeError("each run has its own seed: give first_seed")
    job = make_job(None if isinstance(source, Scene) else source, keys, "render_stack")
    job.drop_outputs()
    runner = prepare(source, job)
    stack = []
    for seed in range(first_seed, first_seed + runs):
        images: list[Image] = []
        runner.reseed(seed)
        if count := json.loads(runner.run(None, images.append))["non_finite"]:
            raise ArithmeticError(f"{count} samples were not finite with seed {seed}")
        stack.append(images[-1])
    return np.stack(stack)


def check_bias(
    source: Source,
    test: Mapping[str, Any],
    reference: Mapping[str, Any],
    *,
    runs: int = MIN_RUNS,
    first_seed: int = 0,
    blocks: int | tuple[int, int] = 4,
    alpha: float = 0.01,
    tolerance: float = 0.01,
    **keys: Any,
) -> BiasResult:
    """Renders both stacks, with seeds that they do not share, and runs `bias_test`.

    `keys` are a job's keys for both sides. `test` and `reference` override them for one side each.
    """
    ours = render_stack(source, runs, first_seed=first_seed, **{**keys, **test})
    theirs = render_stack(source, runs, first_seed=first_seed + runs, **{**keys, **reference})
    return bias_test(ours, theirs, blocks=blocks, alpha=alpha, tolerance=tolerance)
