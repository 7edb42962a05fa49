"""The bias test with as many runs as it takes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from restir.testing import BiasResult, bias_test

type Stack = NDArray[np.float32]


def resolve(render: Callable[[int, int], Stack], reference: Stack, cases: int, tolerance: float = 0.01) -> BiasResult:
    """Adds runs, by `render(runs, first_seed)`, until the image mean is resolved.

    The chance of a false alarm is 1% for all `cases` together.
    """
    stack = render(64 if reference[0].size < 10_000 else 32, 0)
    while True:
        result = bias_test(stack, reference, alpha=0.01 / cases, tolerance=tolerance)
        if not result.half_width > tolerance or len(stack) > 0.5 / tolerance**2:
            return result
        stack = np.concatenate([stack, render(len(stack) // 2, len(stack))])
