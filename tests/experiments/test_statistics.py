"""What a study infers from its seeds, on images whose bias and noise are known."""

import numpy as np
import pytest

import restir
from restir._statistics import mean_interval, ratio_interval
from restir.studies.summary import time_to_reach

SHAPE = (48, 48, 3)


@pytest.fixture
def score(study, save, tmp_path):
    """Scores made-up runs (seeds x frames x image) against made-up frames, and returns their results and row."""

    def compare(runs, truth, **entry):
        for name, frames in [("truth", truth), *enumerate(runs)]:
            for number, image in enumerate(frames):
                np.save(tmp_path / f"{name}.{number}.npy", image)
        study["scenes"][0] |= {"size": SHAPE[:2], "frames": len(truth), "display": {"tonemap": "clamp"}} | entry
        made = {"name": "Made", "images": [f"{seed}.#.npy" for seed in range(len(runs))], "seconds": 1}
        study.update(methods=[study["methods"][0], made], protocol={"type": "offline", "spp": 1})
        results = restir.compare(save("study.json", study | {"reference": {"file": "truth.#.npy"}}))
        return results, results.rows[1]

    return compare


def test_intervals_cover_the_truth_95_times_in_100():
    samples = np.random.default_rng(0).normal([[10], [2]], [[1], [0.1]], (2000, 2, 5))
    means = np.array([mean_interval(first) for first, _ in samples])
    ratios = np.array([ratio_interval(*pair) for pair in samples])
    assert ((means[:, 0] < 10) & (means[:, 1] > 10)).mean() == pytest.approx(0.95, abs=0.015)
    assert ((ratios[:, 0] < 5) & (ratios[:, 1] > 5)).mean() == pytest.approx(0.95, abs=0.015)
    assert mean_interval([1.0]) is None


def test_bias_is_told_from_variance_region_by_region(score):
    truth = np.full((1, *SHAPE), 0.5)
    runs = truth + np.random.default_rng(1).normal(0, 0.04, (8, 1, *SHAPE))
    runs[:, :, :, :24] += 0.05
    regions = {"left": {"rectangle": [0, 0, 24, 48]}, "right": {"rectangle": [24, 0, 24, 48]}}
    results, row = score(runs, truth, regions=regions)
    left, right = row["regions"].values()
    for scores in (left, right):
        assert scores["variance"]["mse"] == pytest.approx(0.04**2, rel=0.03)
    assert left["squared_bias"]["mse"] == pytest.approx(0.05**2, rel=0.03)
    assert abs(right["squared_bias"]["mse"]) < 0.01 * 0.05**2
    low, high = left["mean_bias_interval"]
    assert low < 0.1 < high < low + 0.005  # The standard error is 0.0006.
    assert abs(right["mean_bias"]) < 0.002
    z = results.images[row["z_map"]]
    assert z[:, :24].mean() > 2.5
    assert (z[:, 24:].mean(), z[:, 24:].std()) == pytest.approx((0, 1), abs=0.1)


def test_the_noise_of_a_rendered_reference_is_not_taken_for_bias(study):
    study["scenes"][0] |= {"size": [96, 64], "filter": "center"}
    study |= {"protocol": {"type": "offline", "spp": 1}, "reference": {"spp": 2}, "seeds": 8}
    results = restir.compare(study | {"methods": [{"integrator": "direct"}]})
    floor = results.data["scenes"][0]["reference"]["noise"]["all"]["mse"]
    assert abs(results.rows[0]["squared_bias"]["mse"]) < floor / 5


@pytest.mark.parametrize(("block", "expected"), [(1, 0), (4, 36 / 47)])
def test_correlation_is_that_of_the_noise_alone(score, block, expected):
    truth = np.full((1, *SHAPE), 0.5)
    noise = np.random.default_rng(2).normal(0, 0.02, (6, 1, 48 // block, 48 // block, 3))
    row = score(truth + 0.2 + noise.repeat(block, axis=2).repeat(block, axis=3), truth)[1]
    assert row["correlation"] == pytest.approx(expected, abs=0.04)


def test_flicker_is_the_change_of_the_error_between_frames(score):
    # Below 0.003, the display transform only multiplies by 12.92.
    truth = np.array([0.001, 0.002, 0.001])[:, None, None, None] * np.ones(SHAPE)
    noise = np.random.default_rng(3).normal(0, 1e-4, (2, 3, *SHAPE))
    assert score(truth + noise, truth)[1]["flicker"] == pytest.approx(2 * (12.92e-4) ** 2, rel=0.03)
    assert score(truth + noise[:, :1], truth)[1]["flicker"] < 1e-12


def test_time_to_equal_error_follows_the_curve():
    curve = [{"seconds": seconds, "error": 8 / seconds} for seconds in (1, 2, 4)]
    assert time_to_reach(curve, 8 / 3, True) == {"seconds": pytest.approx(3), "extrapolated": False}
    assert time_to_reach(curve, 0.5, True) == {"seconds": pytest.approx(16), "extrapolated": True}
    assert time_to_reach(curve, 16, True) == {"seconds": pytest.approx(0.5), "extrapolated": True}
    assert time_to_reach(curve, 0.5, False) is None
    steep = [{"seconds": seconds, "error": 8 / seconds**2} for seconds in (1, 2)]
    assert time_to_reach(steep, 0.5, True)["seconds"] == pytest.approx(4)


def test_a_curve_has_the_errors_of_shorter_renders(study, room):
    results = restir.compare(study | {"protocol": {"type": "offline", "spp": 27}, "seeds": 1})
    direct = results.rows[0]
    assert [point["frames"] for point in direct["convergence"]] == [1, 3, 9, 27]
    short = restir.render(room, integrator="direct", seed=1, spp=3)
    assert direct["convergence"][1]["error"] == pytest.approx(restir.metrics(short, results.image("Room"))["relmse"])
    assert direct["equal_error"]["speedup"] == pytest.approx(1)
