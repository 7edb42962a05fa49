"""The race against other renderers, with stand-ins whose noise and speed are known."""

import numpy as np
import pytest

from bench.peers.race import race


def noisy(variance, seconds_a_sample, level=1.0):
    def render(spp, seed):
        noise = np.random.default_rng([seed, spp]).normal(0, np.sqrt(variance / spp), (48, 64, 3))
        return (level + noise).astype(np.float32), spp * seconds_a_sample

    return render


def test_it_picks_the_best_configuration_and_finds_the_time_to_equal_error():
    peers = {"noisy": noisy(0.4, 0.01), "best": noisy(0.1, 0.02), "slow": noisy(0.1, 0.05)}
    best, theirs, ours = race(peers, {"ours": noisy(0.05, 0.004)}, seconds=0.5)
    assert best == "best"
    assert theirs.relmse == pytest.approx(0.1 / theirs.spp / 1.01, rel=0.02)
    assert theirs.seconds / ours["ours"].seconds_to(theirs.relmse) == pytest.approx(10, rel=0.03)


def test_each_renderer_is_scored_against_its_own_converged_image():
    _, theirs, ours = race({"peer": noisy(0.1, 0.01)}, {"ours": noisy(0.4, 0.01, level=2)}, seconds=0.5)
    assert theirs.seconds / ours["ours"].seconds_to(theirs.relmse) == pytest.approx(1, rel=0.03)


def test_rare_bright_samples_call_for_more_runs_and_show_in_the_doubt():
    def sparkling(spp, seed):
        image, seconds = noisy(0.01, 0.01)(spp, seed)
        image[seed % 48, seed % 64] += 30 * (seed % 8 == 0)
        return image, seconds

    _, steady, _ = race({"peer": noisy(0.01, 0.01)}, {"ours": noisy(0.01, 0.01)}, seconds=0.5)
    _, theirs, ours = race({"peer": sparkling}, {"ours": noisy(0.01, 0.01)}, seconds=0.5)
    assert (steady.runs, theirs.runs, ours["ours"].runs) == (16, 64, 64)
    assert steady.doubt < 0.01 < 0.1 < theirs.doubt


def test_a_renderer_that_seems_far_cleaner_still_gets_a_quarter_of_the_time():
    _, theirs, ours = race({"peer": noisy(1, 0.01)}, {"ours": noisy(0.01, 0.01)}, seconds=0.5)
    assert ours["ours"].seconds == pytest.approx(theirs.seconds / 4)
    assert theirs.seconds / ours["ours"].seconds_to(theirs.relmse) == pytest.approx(100, rel=0.1)


def test_configurations_are_ranked_at_the_samples_that_they_race_with():
    def stratified(spp, seed):
        return noisy(1 / spp, 0.012)(spp, seed)

    best, theirs, _ = race({"plain": noisy(0.1, 0.01), "stratified": stratified}, {"ours": noisy(0.1, 0.01)}, 0.16)
    assert (best, theirs.spp) == ("stratified", 16)
