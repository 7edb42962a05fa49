"""From a method's runs to its row: means, confidence intervals, ratios, and the time to equal error."""

import math
import statistics
from typing import Any

import numpy as np

from .._statistics import mean_interval, ratio_interval, standard_error
from .scoring import METRICS, Scores, finite

type Record = dict[str, Any]

# An error is resolved if the reference's own is under this share of it, in squared terms.
RESOLVING_SHARE = 0.1
LINEAR_METRICS = {"mape", "flip"}
# These take the reference's noise from another metric.
FLOOR_OF = {"mse_time": "mse", "corrected_mse": "mse"}


def seed_means(runs: list[Record], key: str) -> list[float]:
    """Only seeds are independent, so the frames of one are averaged first. Frames that lack the score are left out."""
    by_seed: dict[int, list[float]] = {}
    for run in runs:
        if run[key] is not None:
            by_seed.setdefault(run["seed"], []).append(run[key])
    return [statistics.fmean(values) for values in by_seed.values()]


def summarise(ours: list[Record], baseline: list[Record], floor: Scores | None) -> Record:
    """Of one method in one region. A ratio is the baseline's error over the method's."""
    summary: Record = {key: {} for key in ("standard_errors", "intervals", "ratios", "ratio_intervals")}
    lowest: dict[str, float] = {}
    for key in METRICS:
        values, base = seed_means(ours, key), seed_means(baseline, key)
        summary[key] = statistics.fmean(values) if values else None
        summary["standard_errors"][key], summary["intervals"][key] = standard_error(values), mean_interval(values)
        summary["ratios"][key] = summary["ratio_intervals"][key] = None
        if values and base:
            lowest[key] = min(summary[key], statistics.fmean(base))
            if lowest[key] > 0:
                summary["ratios"][key] = statistics.fmean(base) / summary[key]
                summary["ratio_intervals"][key] = None if ours == baseline else ratio_interval(base, values)

    def resolved(key: str) -> bool:
        noise = floor[key] if floor else None
        return not noise or noise < lowest[key] * (
            math.sqrt(RESOLVING_SHARE) if key in LINEAR_METRICS else RESOLVING_SHARE
        )

    summary["unresolved"] = [key for key in lowest if not resolved(FLOOR_OF.get(key, key))]
    return summary


def convergence(curves: list[list[Record]], region: str, metric: str) -> list[Record]:
    """The mean of the seeds' curves. Points at which no seed had more frames than at the one before are left out."""
    points: dict[float, Record] = {}
    for seeds in zip(*curves, strict=True):
        errors = [point["errors"][region][metric] for point in seeds]
        if all(finite(error) is not None for error in errors):
            frames = statistics.fmean(point["frames"] or 0 for point in seeds)
            seconds = statistics.fmean(point["render_seconds"] for point in seeds)
            points[frames] = {"seconds": seconds, "frames": frames or None, "error": statistics.fmean(errors)}
            points[frames]["interval"] = mean_interval(errors)
    return list(points.values())


def time_to_reach(curve: list[Record], error: float, unbiased: bool) -> Record | None:
    """When a convergence curve falls to `error`: between two of its points, or for an unbiased method beyond its ends.

    Beyond them the error is taken to fall as 1/time, or as fast as was measured if that is faster.
    """
    if not curve or min(error, *(point["error"] for point in curve)) <= 0:
        return None
    times, errors = (np.log([point[key] for point in curve]) for key in ("seconds", "error"))
    goal = math.log(error)
    reached = np.flatnonzero(errors <= goal)
    if reached.size and (reached[0] > 0 or errors[0] == goal):
        pair = [reached[0], max(reached[0] - 1, 0)]
        return {"seconds": math.exp(np.interp(goal, errors[pair], times[pair])), "extrapolated": False}
    if not unbiased:
        return None
    slope = min(-1, (errors[-1] - errors[0]) / (times[-1] - times[0])) if times[-1] > times[0] else -1
    end = 0 if reached.size else -1
    return {"seconds": math.exp(times[end] + (goal - errors[end]) / slope), "extrapolated": True}
