"""What reuse promises besides its mean: views, counters, schedules and how soon noise settles."""

import numpy as np
import pytest

import restir
from restir.testing import render_stack
from validation.direct_settings import ROOM


def stepped(settings, frames=4, integrator="restir_di", scene=None, **keys):
    renderer = restir.Renderer(
        scene or restir.load(ROOM), integrator, settings={"grid.resolution": 4, **settings}, **keys
    )
    for frame in range(frames):
        renderer.step(0.8 + frame / 30)
    return renderer


def test_the_two_schedules_give_one_image():
    images = [stepped({"schedule": schedule, "spatial.neighbors": 3}).image for schedule in ("kernel", "queue")]
    assert np.isclose(*images, rtol=1e-3, atol=1e-5).mean() > 0.999


def test_auditing_changes_no_pixel():
    plain, audited = stepped({}), stepped({"audit": True})
    np.testing.assert_array_equal(plain.image, audited.image)
    assert plain.stats["counters"] == {}
    counters = audited.stats["counters"]
    assert counters["target_evaluations"] > counters["shadow_rays"] > 32 * 24 / 2
    assert counters["shadow_rays"] < audited.stats["rays"]
    assert min(counters["rejected_density"], counters["rejected_bsdf"], counters["rejected_delta"]) > 0
    assert counters["rejected_non_finite"] == 0
    assert counters["peak_weight"] == pytest.approx(audited.aov("weight").max())
    assert counters["mean_weight"] == pytest.approx(audited.aov("weight").mean())
    assert audited.stats["next_frame"] == 4


def test_views_tell_where_samples_came_from():
    renderer = stepped({"candidates.local": 1, "spatial.neighbors": 2}, size=(64, 48))
    assert set(np.unique(renderer.aov("source"))) == {-1, 0, 1, 2, 3, 4}
    assert set(np.unique(renderer.aov("reuse"))) == {-1, 0, 1, 2, 3}
    surface = renderer.aov("confidence") > 0
    assert len(np.unique(renderer.aov("cell")[surface])) > 3
    assert not renderer.aov("non_finite").any()


def test_confidence_grows_to_the_cap(room):
    scene = restir.load(room)
    for frames, expected in ((1, 1), (3, 3), (9, 6)):
        renderer = stepped({"spatial.passes": 0, "temporal.cap": 5}, frames, scene=scene, filter="center")
        assert np.median(renderer.aov("confidence")) == expected


def test_the_variance_view_is_that_of_one_frame(room):
    renderer = restir.Renderer(restir.load(room), "ris", settings={"audit": True}, filter="center")
    frames = []
    for _ in range(32):
        renderer.clear()
        renderer.step()
        frames.append(renderer.image @ [0.212671, 0.715160, 0.072169])
    renderer.reset()
    renderer.step(frames=32)
    np.testing.assert_allclose(renderer.aov("variance"), np.var(frames, axis=0, ddof=1), rtol=1e-2, atol=1e-7)


def test_noise_settles_within_the_history_cap(room):
    def lamps(height):
        return {
            f"{i}": {"type": "point", "position": [i % 4 - 1.5, height, i // 4 - 1.5], "intensity": 1}
            for i in range(16)
        }

    scene = restir.load({**room, "objects": room["objects"][:2], "lights": []})
    keys = {"size": (96, 64), "filter": "center", "max_bounces": 1}
    renderer = restir.Renderer(scene, "restir_di", settings={"grid.resolution": 4}, **keys)
    scene.lights.update(lamps(3))
    renderer.step(frames=30)
    scene.lights.clear()
    scene.lights.update({f"new {name}": light for name, light in lamps(1.5).items()})
    truth = restir.render(scene, integrator="ris", settings={"every_light": True}, spp=1, **keys)
    errors = []
    for _ in range(60):
        renderer.clear()
        renderer.step()
        errors.append(restir.metrics(renderer.image, truth)["relmse"])
    settled = np.mean(errors[45:])
    assert np.mean(errors[8:10]) < 1.5 * settled < errors[0]  # the cap is 10


def test_the_next_frame_is_black_when_the_last_light_goes_out(room):
    scene = restir.load({**room, "objects": room["objects"][:2]})
    renderer = stepped({}, scene=scene)
    assert renderer.image.max() > 0
    scene.lights["lamp"] = {**scene.lights["lamp"], "intensity": 0}
    renderer.step()
    assert not renderer.image.any()


def test_views_of_one_scene_keep_their_own_histories():
    scene = restir.load(ROOM)
    alone = stepped({}, scene=scene).image
    first = restir.Renderer(scene, "restir_di", settings={"grid.resolution": 4})
    second = restir.Renderer(
        scene, "restir_di", settings={"grid.resolution": 4}, size=(19, 40), camera={"position": [3, 2, 3]}
    )
    for frame in range(4):
        first.step(0.8 + frame / 30)
        second.step(0.3 - frame / 30)
    np.testing.assert_array_equal(first.image, alone)


def test_a_pixel_is_not_its_own_neighbour_at_the_edge(room):
    renderer = stepped(
        {"preset": "offline", "spatial.neighbors": 8, "spatial.radius": 30}, 1, scene=restir.load(room), size=(1, 1)
    )
    assert renderer.aov("confidence")[0, 0] == 1


def test_young_neighbours_are_passed_over_by_confidence_alone(room):
    """Most of this scene is dark, so most reservoirs are empty. Their confidences must not show it."""
    settings = {"spatial.skip_young": True, "spatial.neighbors": 3, "spatial.radius": 4}
    spot = {"type": "spot", "position": [0, 3, 0], "target": [0, 0, 0], "outer_angle": 20}
    views = [
        stepped(settings, 5, scene=restir.load({**room, "objects": room["objects"][:2], "lights": [light]}))
        for light in (spot, {**spot, "outer_angle": 80})
    ]
    assert (views[0].aov("weight") == 0).mean() > 0.5 > (views[1].aov("weight") == 0).mean()
    np.testing.assert_array_equal(*(view.aov("confidence") for view in views))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spatial.neighbours": 3}, "did you mean 'spatial.neighbors'"),
        ({"spatial": {"neighbors": 33}}, "from 0 to 32"),
        ({"normalization": "pairwize"}, "did you mean 'pairwise'"),
        ({"grid.slots": 12}, "multiple of 8"),
        ({"initial_visibility": False}, "target_visibility"),
        ({"preset": "offline", "temporal.cap": 5}, "does nothing without 'temporal.enabled'"),
        ({"tiles.size": 64}, "does nothing without 'candidates.source'"),
        ({"candidates.local": 0, "candidates.grid": 0}, "cannot both be 0"),
    ],
)
def test_bad_settings_are_refused(room, settings, message):
    with pytest.raises(restir.InputError, match=message):
        restir.Renderer(restir.load(room), "restir_di", settings=settings)


@pytest.mark.parametrize(("settings", "choice"), [({}, "reciprocal"), ({"rate": "checkerboard"}, "disk")])
def test_neighbours_come_in_pairs_unless_a_setting_rules_that_out(settings, choice):
    np.testing.assert_array_equal(stepped(settings).image, stepped(settings | {"spatial.choice": choice}).image)


@pytest.mark.parametrize(
    ("material", "most"), [({"color": 0.5}, 0.7), ({"type": "conductor", "roughness": 0.15}, 1.05)], ids=str
)
def test_sweeps_calm_a_matte_floor_and_spare_highlights(material, most):
    floor = {"type": "rectangle", "size": 40, "facing": [0, 1, 0], "material": material}
    lamps = [
        {"type": "sphere", "radius": 0.2, "position": [x - 3, 1.5, -4], "emission": np.roll([300, 20, 20], x).tolist()}
        for x in range(7)
    ]
    camera = {"position": [0, 2, 4], "target": [0, 0, 0], "fov": 30}
    scene = restir.load({"camera": camera, "objects": [floor, *lamps], "lights": []})
    swept, plain = (
        render_stack(scene, 16, integrator="restir_di", settings=settings, spp=1, size=(48, 36), filter="center")
        for settings in ({}, {"spatial.sweeps": 0})
    )
    scale = plain.mean(axis=0) ** 2 + 0.01
    assert (swept.var(axis=0) / scale).mean() < most * (plain.var(axis=0) / scale).mean()


def test_no_reuse_spans_the_line_where_a_shading_normal_turns_over():
    def floor(normal):
        corners = [[-9, 0, 9], [9, 0, 9], [9, 0, -9], [-9, 0, -9]]
        mesh = {"type": "mesh", "positions": corners, "normals": [normal] * 4, "faces": [[0, 1, 2, 3]]}
        camera = {"position": [0, 2, 2], "target": [0, 0, 0], "fov": 10}
        lamp = {"type": "point", "position": [0, 3, 0]}
        scene = restir.load({"camera": camera, "objects": [mesh], "lights": [lamp]})
        settings = {"preset": "offline", "spatial.choice": "disk", "spatial.radius": 3, "spatial.neighbors": 8}
        return stepped(settings, 1, scene=scene, size=(64, 16), filter="center").aov("confidence").mean(axis=1)

    # This normal faces the camera in the lower half of the image, and away from it in the upper.
    kept = floor([0, 1, -1]) / floor([0, 1, 0])
    assert kept[7:9].max() < 0.8
    np.testing.assert_array_equal(kept[[2, 3, 12, 13]], 1)
