"""Chooses the parts of an image that a figure enlarges."""

from collections.abc import Sequence

import numpy as np

from ..._jobs import Image
from ..style import Rectangle


def _window_sums(values: Image, side: int) -> Image:
    """Over each square that fits, by its top left corner."""
    table = np.pad(values.cumsum(axis=0, dtype=np.float64).cumsum(axis=1), ((1, 0), (1, 0)))
    return np.asarray(table[side:, side:] - table[:-side, side:] - table[side:, :-side] + table[:-side, :-side])


def choose_insets(images: Sequence[Image], reference: Image, count: int, side: int) -> list[Rectangle]:
    """Squares where the methods' errors differ most and the reference has detail, well apart from each other.

    It favours no method: the difference is between the best and the worst in each square, whichever they are.
    """
    errors = np.array([_window_sums(np.abs(image - reference).sum(axis=2), side) for image in images])
    grey = reference.sum(axis=2)
    edges = np.abs(np.diff(grey, axis=0, append=grey[-1:])) + np.abs(np.diff(grey, axis=1, append=grey[:, -1:]))
    detail = _window_sums(edges, side).clip(min=0)
    interest = (np.ptp(errors, axis=0) if len(images) > 1 else errors[0]) * np.sqrt(detail + 0.05 * detail.mean())
    interest = interest / (interest.max() or 1)
    chosen = []
    for _ in range(count):
        y, x = map(int, np.unravel_index(interest.argmax(), interest.shape))
        chosen.append((x, y, side, side))
        for reach in (side, 2 * side):
            interest[max(y - reach + 1, 0) : y + reach, max(x - reach + 1, 0) : x + reach] -= 2
    return sorted(chosen, key=lambda inset: inset[1])
