"""Inference from independent runs. SciPy is imported on first use, since it is slow to load."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Values = NDArray[np.float64]

CONFIDENCE = 0.95
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# Two devices or renderers may round a noiseless block differently. A difference counts only beyond this share of the
# block's mean.
ROUNDING = 1e-4


def welch(first: Values, second: Values) -> tuple[Values, Values]:
    """The standard error of each difference of means, and its degrees of freedom (Welch and Satterthwaite)."""
    a, b = (runs.var(axis=0, ddof=1) / len(runs) for runs in (first, second))
    share = np.divide(a, a + b, out=np.ones_like(a), where=a + b > 0)
    return np.sqrt(a + b), 1 / (share**2 / (len(first) - 1) + (1 - share) ** 2 / (len(second) - 1))


def t_statistics(difference: Values, expected: Values, error: Values, image_mean: float) -> Values:
    """The sizes of differences in standard errors, less what rounding explains."""
    # The share of the image's mean covers blocks that are black but for rounding.
    excess = (np.abs(difference) - ROUNDING * (np.abs(expected) + 0.01 * abs(image_mean))).clip(min=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(excess > 0, excess / error, 0)


def z_scores(runs: Values, reference_runs: Values, limit: float = 8) -> Values:
    """Welch's t of each difference of means, as the normal deviate of the same probability, within ±`limit`."""
    from scipy import special  # noqa: PLC0415

    expected = reference_runs.mean(axis=0)
    difference = runs.mean(axis=0) - expected
    error, freedom = welch(runs, reference_runs)
    tail = special.stdtr(freedom, -t_statistics(difference, expected, error, float(expected.mean())))
    return np.asarray(np.sign(difference) * np.minimum(-special.ndtri(tail), limit))


def _quantile(freedom: float) -> float:
    from scipy import special  # noqa: PLC0415

    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))


def standard_error(values: Sequence[float]) -> float | None:
    return float(np.std(values, ddof=1) / math.sqrt(len(values))) if len(values) > 1 else None


def mean_interval(values: Sequence[float]) -> list[float] | None:
    """Student's confidence interval of the mean."""
    if (error := standard_error(values)) is None:
        return None
    mean, reach = float(np.mean(values)), _quantile(len(values) - 1) * error
    return [mean - reach, mean + reach]


def difference_reach(first: Values, second: Values) -> float | None:
    """Half the confidence interval of the difference of two means."""
    if min(len(first), len(second)) < 2:
        return None
    error, freedom = welch(first[:, None], second[:, None])
    return _quantile(freedom[0]) * float(error[0])


def ratio_interval(above: Sequence[float], below: Sequence[float]) -> list[float] | None:
    """The confidence interval of the ratio of two positive means, by the delta method on its logarithm."""
    top, bottom = float(np.mean(above)), float(np.mean(below))
    reach = difference_reach(np.array(above) / top, np.array(below) / bottom)
    return None if reach is None or reach > 50 else [top / bottom * math.exp(side * reach) for side in (-1, 1)]
