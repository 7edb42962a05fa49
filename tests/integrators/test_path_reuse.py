"""Path reuse: the properties of every shift, its schedules, views and limits, and that it converges."""

import numpy as np
import pytest

import restir
from restir.testing import render_stack
from validation.path_room import path_room
from validation.path_settings import SMALL_GRID, shifts


def stepped(settings, frames=4, moving=False, integrator="restir_pt", size=(64, 48), **keys):
    renderer = restir.Renderer(restir.load(path_room(moving=moving)), integrator, settings=settings, size=size, **keys)
    for frame in range(frames):
        renderer.step(1 - (frames - 1 - frame) / 30)
    return renderer


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize("settings", [{}, {"subpixel": True}, {"caustics": "sms"}], ids=str)
@pytest.mark.parametrize("shift", shifts())
def test_shift_properties(shift, settings, moving):
    """Rounding decides a few paths at a threshold or a silhouette either way."""
    counts = stepped({"shift": shift, "check_shifts": True, **settings}, moving=moving, size=(96, 72)).stats["counters"]
    assert counts["checked_round_trips"] > 0.3 * counts["checked_paths"] > 1000
    assert counts["wrong_in_place"] <= 1e-3 * counts["checked_paths"]
    for name in ("wrong_round_trips", "wrong_inverses", "wrong_weights"):
        assert counts[name] <= 1e-3 * counts["checked_round_trips"], name
    assert counts["wrong_jacobians"] <= 2e-3 * counts["checked_jacobians"]
    # Replay has no connection, and its Jacobian is that of the identity.
    assert counts["checked_jacobians"] > 1000 or shift == "replay"


@pytest.mark.parametrize("settings", [{}, {"subpixel": True, "trees": 4}, {"reuse.bounces": 2}], ids=str)
def test_without_reuse_it_is_the_path_tracer(settings):
    plain = stepped({}, 1, integrator="path")
    plain.reset()
    plain.step(1, frames=settings.get("trees", 1))
    unreused = stepped({"spatial.passes": 0, **settings}, 1)
    assert np.isclose(unreused.image, plain.image, rtol=1e-3, atol=1e-5).mean() > 0.999


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize(
    "settings",
    [{}, {"normalization": "balance"}, {"normalization": "stochastic", "spatial.choice": "disk"}, {"caustics": "mnee"}],
    ids=str,
)
def test_the_two_schedules_give_one_image(settings, moving):
    images = [stepped({"schedule": schedule, **settings}, 2, moving).image for schedule in ("kernel", "queue")]
    assert np.isclose(*images, rtol=2e-3, atol=1e-4).mean() > 0.995


def test_all_that_is_learnt_or_queued_leaves_the_bits_alone_at_any_thread_count():
    settings = {"caustics": "sms", "specular_light": "on", "guiding": True, "mutations": 1, "trees": 2}
    settings |= {"cache.roulette": True, "cache.splitting": True, "light_sampler": "grid", **SMALL_GRID}
    for own in (settings, {"caustics": "photons"}):
        np.testing.assert_array_equal(*(stepped(own, moving=True, threads=threads).image for threads in (1, 2)))


def test_reciprocal_pairs_halve_the_shifts():
    def shifts_for_each_pixel(choice):
        settings = {"temporal.enabled": False, "spatial.choice": choice, "audit": True, "spatial.radius": 3}
        renderer = stepped(settings | {"spatial.neighbors": 1}, 1, size=(128, 96))
        made = sum(count for name, count in renderer.stats["counters"].items() if name.startswith(("failed", "shifts")))
        return made / (renderer.aov("confidence") == 2).sum()

    assert shifts_for_each_pixel("reciprocal") == pytest.approx(shifts_for_each_pixel("disk") / 2, rel=0.05)


def test_auditing_changes_no_pixel_and_tells_why_shifts_fail():
    audited = stepped({"audit": True, "check_shifts": True})
    np.testing.assert_array_equal(stepped({}).image, audited.image)
    counters = audited.stats["counters"]
    causes = ["occluded", "escaped", "black", "wrong_side", "not_invertible"]
    assert all(0 < counters[f"failed_{cause}"] < counters["shifts_done"] for cause in causes)
    assert set(np.unique(audited.aov("failure"))) == set(range(len(causes) + 1))
    assert counters["reservoir_bytes"] == 2 * 64 * 64 * 48


def test_views_tell_how_paths_are_shifted():
    renderer = stepped({"caustics": "mnee"}, size=(96, 72))
    kinds, depths = renderer.aov("shift_type"), renderer.aov("reconnection_depth")
    assert set(np.unique(kinds)) == {-1, 0, 1, 2, 3, 5, 6}
    assert (depths[kinds == 5] == 0).all()
    assert {2, 3, 4} <= set(np.unique(depths[(kinds >= 0) & (kinds <= 3)]))
    assert set(np.unique(stepped({"shift": "replay"}).aov("shift_type"))) == {-1, 4, 5}
    assert set(np.unique(stepped({"shift": "reconnection"}).aov("reconnection_depth"))) == {-1, 2}


def test_limited_reuse_counts_what_it_leaves_out():
    limited = stepped({"audit": True, "reuse.bounces": 1, "reuse.lobes": "diffuse"})
    assert limited.stats["counters"]["excluded_paths"] > 500
    assert stepped({"audit": True}).stats["counters"]["excluded_paths"] == 0
    assert set(np.unique(limited.aov("shift_type"))) <= {-1, 0, 5}


@pytest.mark.parametrize("remedy", [{"mutations": 2}, {"temporal.duplicates": True}], ids=str)
def test_remedies_part_the_copies_of_a_path(remedy):
    plain = stepped({}, 16).aov("duplicates").mean()
    assert stepped({}, 1).aov("duplicates").mean() < plain
    assert stepped(remedy, 16).aov("duplicates").mean() < 0.8 * plain


def test_dual_motion_vectors_find_history_behind_an_occluder():
    wall = {"type": "rectangle", "size": 20, "position": [0, 0, -6]}
    slab = {"type": "rectangle", "size": [1, 9], "position": {"keys": [[0, [-0.5, 0, -3]], [1, [0, 0, -3]]]}}
    scene = restir.load({"camera": {"position": [0, 0, 0]}, "objects": [wall, slab], "lights": [{"type": "point"}]})

    def pixels_without_history(dual):
        settings = {"temporal.dual_motion": dual, "temporal.search": 0, "spatial.passes": 0}
        renderer = restir.Renderer(scene, "restir_pt", settings=settings, size=(64, 48), filter="center")
        renderer.step(0)
        renderer.step(1)
        return (renderer.aov("confidence") == 1).sum()

    assert pixels_without_history(False) > 300
    assert pixels_without_history(True) < 50


def test_offline_variance_falls_with_the_frames():
    """The variances come from the same frames, in runs of 1, 4 or 16, so a rare bright path counts alike in all."""
    settings = {"preset": "offline", "trees": 2}
    renderer = restir.Renderer(restir.load(path_room(moving=False)), "restir_pt", settings=settings, size=(24, 18))
    frames = np.zeros((16, 16, 18, 24, 3))
    for seed, number in np.ndindex(16, 16):
        renderer.reset(seed) if number == 0 else renderer.clear()
        renderer.step(1)
        frames[seed, number] = renderer.image
    counts = [1, 4, 16]
    variances = [frames.reshape(16, -1, n, 18, 24, 3).mean(axis=2).var(axis=0).mean() for n in counts]
    assert np.polyfit(np.log(counts), np.log(variances), 1)[0] <= -0.9


def matte_room(settings):
    lamp = {"type": "point", "position": [0, 1, -1]}
    walls = {"type": "box", "size": 4, "flipped": True}
    scene = restir.load({"camera": {"position": [0, 0, 1.9], "fov": 80}, "objects": [walls], "lights": [lamp]})
    return render_stack(scene, 4, integrator="restir_pt", settings=settings, spp=1, size=(48, 36))


def test_sweeps_lower_the_noise_that_reuse_adds_in_corners():
    assert matte_room({}).var(axis=0).mean() < 0.8 * matte_room({"spatial.sweeps": 0}).var(axis=0).mean()


def test_sweeps_under_heavy_screening_undo_the_reuse():
    usual, screened, unreused = map(matte_room, ({}, {"spatial.screening": 1000}, {"spatial.passes": 0}))
    assert np.abs(screened - unreused).sum() < 0.03 * np.abs(usual - unreused).sum()


def test_offline_edges_are_as_smooth_as_the_path_tracers():
    disk = {"type": "disk", "position": [0, 0, -3], "material": {"color": 0.8}}
    scene = restir.load(
        {"camera": {"position": [0, 0, 0]}, "objects": [disk], "lights": [{"type": "distant", "direction": [0, 0, -1]}]}
    )
    truth = restir.render(scene, spp=4096, size=(32, 32), seed=7)
    plain = restir.render(scene, spp=64, size=(32, 32))
    reused = restir.render(scene, integrator="restir_pt", spp=4, size=(32, 32))
    assert restir.metrics(reused, truth)["mse"] < 1.1 * restir.metrics(plain, truth)["mse"]


def test_validation_forgets_the_light_of_a_lamp_that_went_out(room):
    lamp = {"type": "point", "position": [0, 2, 1], "intensity": {"keys": [[0, 20], [0.5, 0]], "interpolation": "step"}}
    scene = restir.load({**room, "objects": [{"type": "box", "size": 12, "flipped": True}], "lights": [lamp]})

    def afterglow(interval):
        settings = {"preset": "ouyang2021", "validation.interval": interval, "spatial.radius": 4}
        renderer = restir.Renderer(scene, "restir_gi", settings=settings, size=(32, 24), max_bounces=3)
        for frame in range(10, 18):
            renderer.step(frame / 30)
        return renderer.aov("weight").mean()

    assert afterglow(0) > 0
    assert afterglow(1) == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shift": "replay", "hybrid.footprint": 0.1}, "does nothing without 'shift' = 'hybrid'"),
        ({"shift": "replay", "light_sampler": "grid"}, "replays light samples"),
        ({"shift": "hybird"}, "hybrid"),
        ({"normalization": "stochastic"}, "'spatial.choice' = 'disk'"),
        ({"spatial.radius": 100}, "at most 60 pixels"),
        ({"mutations": 1, "subpixel": True}, "stored primary hit"),
        ({"spatial.sweeps": 7, "shading": "vector"}, "'shading' = 'control_variate'"),
        ({"sms.trials": 4}, "'caustics' = 'sms'"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, message):
    with pytest.raises(restir.InputError, match=message):
        stepped(settings, 0)
