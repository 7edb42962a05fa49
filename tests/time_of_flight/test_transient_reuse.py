"""Reuse in time of flight: no bias, and no trace of how the work was arranged."""

import numpy as np
import pytest

import restir
from validation.time_of_flight import CASES, KNOWN_BIASED, ROOM, SHIFTS, SUBJECTS, judge, schedule_difference

# `scripts/validate time_of_flight` runs every case, to a finer tolerance.
QUICK = ["gate, path, ellipsoidal", "gate, radial, wider gate", *(f"gate, {shift}, both" for shift in SHIFTS)]


@pytest.mark.parametrize("name", QUICK)
def test_no_bias(name):
    result = judge(CASES[name], tolerance=0.03)
    assert result.passed, result


def test_the_bias_test_notices_wrong_weights():
    assert judge(KNOWN_BIASED, tolerance=0.03).verdict == "fail"


@pytest.mark.parametrize("subject", ["gate", "bins"])
@pytest.mark.parametrize("shift", SHIFTS)
def test_one_kernel_and_two_give_the_same_bits(subject, shift):
    assert schedule_difference(subject, shift) == 0


def stepped(subject, settings, integrator="tof_restir", size=(20, 16), frames=3, threads=0):
    settings = SUBJECTS[subject]["settings"] | {"walks": 4} | settings
    renderer = restir.Renderer(restir.load(ROOM), integrator, settings=settings, size=size, threads=threads)
    for time in np.linspace(0.9, 1, frames):
        renderer.step(time)
    assert renderer.image.any()
    return renderer


def test_the_automatic_schedule_changes_no_bit():
    automatic, fixed = (stepped("bins", settings, frames=8) for settings in ({}, {"schedule": "kernel"}))
    np.testing.assert_array_equal(automatic.image, fixed.image)
    mixed = stepped("bins", {"temporal.schedule": "kernel", "spatial.schedule": "queue"}, frames=8)
    np.testing.assert_array_equal(mixed.image, fixed.image)
    assert mixed.stats["counters"]["schedules"] == {"temporal": "kernel", "spatial": "queue"}


def test_chunks_and_threads_change_no_bit():
    settings = {"histogram.bins": 13, "histogram.reuse": 2, "schedule": "queue"}
    whole = stepped("bins", settings, size=(32, 24), threads=1)
    chunked = stepped("bins", settings | {"memory": 2}, size=(32, 24), threads=3)
    np.testing.assert_array_equal(whole.image, chunked.image)
    assert chunked.stats["counters"]["chunk_bytes"] <= 2e6 < whole.stats["counters"]["chunk_bytes"] / 2


@pytest.mark.parametrize("shift", ["no", "local_tangent", "ray_trace"])
@pytest.mark.parametrize("shortcut", ["gate_first", "load_once", "early_exit"])
def test_a_shortcut_changes_no_bit(shortcut, shift):
    quick, slow = (
        stepped("gate", {"shift": shift, "schedule": "kernel", f"shortcuts.{shortcut}": on}) for on in (True, False)
    )
    np.testing.assert_array_equal(quick.image, slow.image)
    assert (quick.stats["rays"] < slow.stats["rays"]) == (shortcut != "load_once")


def test_the_shift_keeps_what_plain_reconnection_loses():
    """In a narrow gate that moves, history fills the pixels only if paths keep their place in it."""
    settings = {"gate.width": 0.005, "connection": "direct", "shading": "sample", "walks": 16}
    lit = {shift: stepped("gate", settings | {"shift": shift}, frames=8).image.any(axis=2).mean() for shift in SHIFTS}
    assert min(lit[shift] for shift in SHIFTS[1:]) > 3 * lit["no"]


def test_a_solver_without_its_round_trip_is_flagged():
    assert not stepped("gate", {"shift": "local_tangent"}, frames=1).stats["biased"]
    assert stepped("gate", {"shift": "local_tangent", "newton.round_trip": False}, frames=1).stats["biased"]


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_scale_of_the_scene_does_not_matter(scale):
    def image(factor):
        scene = {
            "camera": {"position": [0, 0, 0.9 * factor], "target": [0, 0, 0], "fov": 80},
            "objects": [{"type": "box", "size": 2 * factor, "flipped": True}],
            "lights": [{"type": "laser", "parent": "camera", "direction": [0.1, 0.2, -1], "power": factor**3}],
        }
        settings = {"gate.center": 6.5 * factor, "gate.width": 0.1 * factor}
        return restir.render(scene, integrator="tof_restir", settings=settings, size=[16, 16], spp=1, max_bounces=4)

    assert np.isclose(image(scale), image(1), rtol=0.01).mean() > 0.9
