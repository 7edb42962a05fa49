"""The bias test itself: it must reject what is wrong, pass what is right, and know when it cannot tell."""

import numpy as np
import pytest
from scipy import stats

from restir.testing import bias_test, check_bias, holm, render_stack

TRUTH = np.linspace(0.2, 2, 8 * 8 * 3).reshape(8, 8, 3)


def stack(random, noise, runs=32, shared=0.0):
    """Skewed noise of this relative size in each pixel, and `shared` noise that a run's pixels have in common."""
    own = random.gamma(1 / noise**2, noise**2, (runs, *TRUTH.shape))
    return TRUTH * own * random.normal(1, shared, (runs, 1, 1, 1))


def test_holm_steps_down():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.005])), [0.06, 0.03, 0.06, 0.02])


def test_a_two_percent_error_is_rejected():
    random = np.random.default_rng(1)
    for error in (0.98, 1.02) * 25:
        result = bias_test(error * stack(random, 0.1), stack(random, 0.1))
        assert result.verdict == "fail" and not result
        assert result.difference == pytest.approx(error - 1, abs=0.01)


def test_an_error_that_cancels_in_the_image_mean_is_rejected():
    random = np.random.default_rng(2)
    wrong = stack(random, 0.1)
    wrong[:, :2, 2:4, 2] += 0.1
    wrong[:, :2, 4:6, 2] -= 0.1
    result = bias_test(wrong, stack(random, 0.1))
    assert abs(result.difference) < result.half_width
    assert sorted(name.rsplit(" ", 1)[0] for name in result.rejected) == ["row 0 column 1 B", "row 0 column 2 B"]


@pytest.mark.parametrize(("noise", "shared", "runs"), [(0.1, 0, 32), (0.3, 0.01, 64)])
def test_false_alarms_are_as_rare_as_stated(noise, shared, runs):
    random, trials, alpha = np.random.default_rng(3), 1000, 0.05
    results = [bias_test(stack(random, noise, runs, shared), stack(random, 0.1), alpha=alpha) for _ in range(trials)]
    alarms = sum(result.verdict == "fail" for result in results)
    assert trials * alpha / 4 < alarms <= stats.binom.ppf(0.99, trials, alpha)
    covered = sum(abs(result.difference) <= result.half_width for result in results)
    assert stats.binomtest(covered, trials, 1 - alpha).pvalue > 0.001


def test_a_wide_interval_is_never_a_pass():
    random = np.random.default_rng(4)
    assert bias_test(stack(random, 0.1, shared=0.05), stack(random, 0.1)).verdict == "inconclusive"
    fine = stack(random, 0.1), stack(random, 0.1)
    assert bias_test(*fine).verdict == "pass"
    assert bias_test(*fine, tolerance=0.002).verdict == "inconclusive"
    assert bias_test(0 * fine[0], 0 * fine[1]).verdict == "inconclusive"


def test_noiseless_blocks_may_differ_by_rounding_only():
    exact = np.broadcast_to(TRUTH, (32, *TRUTH.shape)).astype(np.float32)
    exact[:, :2] = 0
    assert bias_test(exact * np.float32(1 + 3e-7) + np.float32(1e-9), exact).passed
    assert bias_test(exact * 1.001, exact).verdict == "fail"


def test_bad_stacks_are_refused():
    good = stack(np.random.default_rng(5), 0.1)
    with pytest.raises(ValueError, match="32 runs"):
        bias_test(good[:31], good)
    broken = good.copy()
    broken[3, 1, 1, 1] = np.nan
    assert bias_test(broken, good).verdict == "fail"


def test_rendered_stacks_tell_a_two_percent_error_from_none(room):
    assert check_bias(room, {}, {}, spp=8).passed
    assert check_bias(room, {"camera": {"gain": 1.02}}, {}, spp=8).verdict == "fail"


def test_each_rendered_run_has_its_own_seed_and_history(room):
    keys = {"integrator": "restir_di", "history": 3, "spp": 1}
    runs = render_stack(room, 3, **keys)
    assert np.array_equal(runs[2], render_stack(room, 1, first_seed=2, **keys)[0])
    assert not np.array_equal(runs[0], runs[1])
