"""What holds for every integrator: determinism, scale, motion and edge cases."""

import json
import re

import numpy as np
import pytest

import restir
from validation.direct_settings import ROOM

INTEGRATORS = list(restir.integrators())


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_bits_depend_on_the_seed_and_not_on_the_threads(integrator):
    keys = {"integrator": integrator, "size": [45, 37], "max_bounces": 4, "history": 2, "spp": 2, "start": 1}
    if integrator.startswith("tof_"):
        keys["settings"] = {"gate.center": 9, "gate.width": 6}
    one, three, other = (
        restir.render(ROOM, threads=threads, seed=seed, **keys) for threads, seed in ((1, 5), (3, 5), (1, 6))
    )
    np.testing.assert_array_equal(one, three)
    assert (one != other).mean() > 0.5


@pytest.mark.parametrize("integrator", ["path", "restir_di"])
@pytest.mark.parametrize(("scale", "offset"), [(1000, 0), (0.001, 0), (1, 1e6)])
def test_scale_and_place_do_not_change_the_image(room, integrator, scale, offset):
    def placed(factor, shift):
        group = {"type": "group", "name": "all", "scale": factor, "position": [shift] * 3, "children": room["objects"]}
        lamp = {**room["lights"][0], "parent": "all", "intensity": 4 * factor**2}
        scene = {**room, "objects": [group], "lights": [lamp], "camera": {**room["camera"], "parent": "all"}}
        return restir.render(scene, integrator=integrator, spp=4)

    assert np.isclose(placed(scale, offset), placed(1, 0), rtol=2e-3, atol=1e-5).mean() > 0.98


@pytest.mark.parametrize("time", [0.5, 0.9, 1.0])
def test_a_refitted_scene_equals_one_built_at_that_time(time):
    """With the uniform sampler, the shape of the light tree plays no part."""

    def frozen(value):
        if isinstance(value, dict) and "keys" in value:
            (start, first), (end, last) = value["keys"]
            share = float(time >= end) if "interpolation" in value else np.clip((time - start) / (end - start), 0, 1)
            return (np.array(first) * (1 - share) + np.array(last) * share).tolist()
        if isinstance(value, dict):
            return {key: frozen(item) for key, item in value.items()}
        return [frozen(item) for item in value] if isinstance(value, list) else value

    scene = json.loads(re.sub(r"//.*", "", ROOM.read_text()))
    del scene["materials"]["veil"]["opacity"]  # its null lobe is decided by bits that rounding changes
    scene["lights"] = [light for light in scene["lights"] if light["type"] == "point"]
    keys = {"settings": {"light_sampler": "uniform"}, "max_bounces": 2, "spp": 2}
    moving, still = restir.render(scene, start=time, **keys), restir.render(frozen(scene), **keys)
    assert np.isclose(moving, still, rtol=2e-3, atol=1e-5).mean() > 0.98


def test_geometric_aovs():
    slide = {"keys": [[0, [0, 0, 0]], [1, [1, 0.5, 0]]]}
    scene = {
        "camera": {"type": "orthographic", "extent": 8, "position": [0, 0, 5], "target": [0, 0, 0]},
        "materials": {"grey": {}, "red": {"color": [0.8, 0.1, 0.2]}},
        "objects": [
            {"type": "rectangle", "size": 6, "position": [0, 0, -2], "material": "grey"},
            {"type": "rectangle", "size": 2, "position": slide, "material": "red"},
        ],
    }
    renderer = restir.Renderer(restir.load(scene), size=(16, 16))
    renderer.step(0)
    renderer.step(1)
    on_mover, on_wall, outside = (7, 10), (11, 4), (0, 0)
    expected = {
        "depth": [5, 7, 0],
        "instance": [1, 0, -1],
        "normal": [[0, 0, 1], [0, 0, 1], [0, 0, 0]],
        "albedo": [[0.8, 0.1, 0.2], [0.5] * 3, [0] * 3],
        "motion": [[-2, 1], [0, 0], [0, 0]],
    }
    for name, values in expected.items():
        found = [renderer.aov(name)[pixel] for pixel in (on_mover, on_wall, outside)]
        np.testing.assert_allclose(found, values, atol=1e-4, err_msg=name)


def test_a_thin_lens_blurs_by_its_circle_of_confusion():
    def edge_width(focus):
        camera = {"position": [0, 0, 4], "target": [0, 0, 0], "fov": 2 * np.degrees(np.arctan(0.25)), "fov_axis": "x"}
        scene = {
            "camera": {**camera, "lens_radius": 0.25, "focus_distance": focus},
            "objects": [{"type": "rectangle", "size": 8, "position": [4, 0, 0], "emission": 1}],
        }
        row = restir.render(scene, size=[40, 1], spp=512, filter="center")[0, :, 0]
        return ((row > 0) & (row < 1)).sum()

    assert edge_width(4) == 0
    assert edge_width(2) == 10  # a disk 0.5 wide, where a pixel is 0.05


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_degenerate_scenes(room, integrator):
    flat = {"type": "rectangle", "scale": [1, 0, 1], "position": [0, 2, 0], "emission": 5}
    cases = {
        0.0: [
            {"camera": room["camera"]},
            {**room, "objects": room["objects"][:2], "lights": []},
            {**room, "objects": [room["objects"][0], flat], "lights": []},
        ],
        0.5: [{"camera": room["camera"], "lights": [{"type": "environment", "radiance": 0.5}]}],
    }
    for value, scenes in cases.items():
        for scene in scenes:
            renderer = restir.Renderer(restir.load(scene), integrator, size=(1, 3))
            if integrator.startswith("tof_"):
                with pytest.raises(restir.InputError, match=r"sends a pulse|no light can reach"):
                    renderer.step()
                continue
            renderer.step(frames=2)
            assert renderer.stats["non_finite"] == 0
            np.testing.assert_allclose(renderer.image, value)
