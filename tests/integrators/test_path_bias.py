"""Path reuse against `path`. `scripts/validate path_settings` tries every combination, in both scenes."""

import pytest

from restir.testing import bias_test
from validation.path_settings import FLAGGED, case_stack, is_flagged, judge, reference_stack, shifts, unbiased

CASES = [(f"{shift}, pairwise, queue", moving) for shift in shifts() for moving in (False, True)]
CASES += [
    ("hybrid, balance, queue", True),
    ("offline", True),
    ("first diffuse bounce", False),
    ("cache roulette and splitting", False),
    ("mutations", True),
    ("lin2026", True),
    ("restir_gi, realtime", True),
]


@pytest.mark.parametrize(("name", "moving"), CASES)
def test_unflagged_settings_are_unbiased(name, moving):
    assert not is_flagged(unbiased()[name])
    result = judge(unbiased()[name], moving, reference_stack(moving, 256), tolerance=0.015)
    assert result.passed, result


@pytest.mark.parametrize("name", FLAGGED)
def test_biased_settings_are_flagged(name):
    assert is_flagged(FLAGGED[name])


def test_the_bias_test_rejects_stale_radiance():
    stack = case_stack(FLAGGED["restir_gi preset=ouyang2021"], True, "cpu", 128)
    assert bias_test(stack, reference_stack(True, 256)).verdict == "fail"
