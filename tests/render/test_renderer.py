"""What holds for every integrator: determinism, scale, motion and edge cases."""

import json
import re
import resource
from pathlib import Path

import numpy as np
import pytest

import restir
from validation.direct_settings import ROOM

INTEGRATORS = list(restir.integrators())


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_bits_depend_on_the_seed_and_not_on_the_threads(integrator):
    keys = {"integrator": integrator, "size": [45, 37], "max_bounces": 4, "history": 2, "spp": 2, "start": 1}
    keys["settings"] = gate(integrator)
    one, three, other = (
        restir.render(ROOM, threads=threads, seed=seed, **keys) for threads, seed in ((1, 5), (3, 5), (1, 6))
    )
    np.testing.assert_array_equal(one, three)
    assert (one != other).mean() > 0.5


def gate(integrator, scale=1):
    return {"gate.center": 9 * scale, "gate.width": 6 * scale} if integrator.startswith("tof_") else {}


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize(("scale", "offset"), [(1e4, 0), (1e-3, 0), (1, 1e6)])
def test_scale_and_place_do_not_change_the_image(room, integrator, scale, offset):
    def placed(factor, shift):
        group = {"type": "group", "name": "all", "scale": factor, "position": [shift] * 3, "children": room["objects"]}
        lamp = {**room["lights"][0], "parent": "all", "intensity": 4 * factor**2}
        scene = {**room, "objects": [group], "lights": [lamp], "camera": {**room["camera"], "parent": "all"}}
        settings = gate(integrator, factor)
        image = restir.render(scene, integrator=integrator, settings=settings, spp=2)
        return image * (factor if settings else 1)  # A gate gives radiance per unit of length.

    assert np.isclose(placed(scale, offset), placed(1, 0), rtol=2e-3, atol=1e-5).mean() > 0.98


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_one_pixel_of_a_camera_inside_glass(integrator):
    """The camera looks straight at a white wall in the glass, under a point light that is in it too."""
    wall = {"type": "rectangle", "size": 0.5, "position": [0, 0, -2], "material": {"color": 1}}
    ball = {"type": "sphere", "radius": 5, "material": {"type": "dielectric", "absorption": 0.25}}
    camera = {"position": [0, 0, 0], "target": [0, 0, -1], "fov": 0.1}
    scene = {"camera": camera, "objects": [wall, ball], "lights": [{"type": "point", "position": [0, 0, -1]}]}
    # The optical length is 1.5 × 3.
    settings = {"gate.center": 4.5, "gate.width": 1} if gate(integrator) else {}
    image = restir.render(scene, integrator=integrator, settings=settings, size=(1, 1), max_bounces=1, spp=64)
    np.testing.assert_allclose(image, np.exp(-0.25 * 3) / np.pi, rtol=0.01)


def test_a_million_samples_accumulate_without_drift():
    sky = {"camera": {"position": [0, 0, 0]}, "lights": [{"type": "environment", "radiance": 0.1}]}
    assert (restir.render(sky, size=(1, 1), spp=1_000_000) == np.float32(0.1)).all()


def test_a_thousand_renders_do_not_grow_the_process(room):
    def resident_after(renders):
        for number in range(renders):
            integrator = INTEGRATORS[number % len(INTEGRATORS)]
            restir.render(room, integrator=integrator, settings=gate(integrator), size=(4, 4), spp=1)
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = resident_after(100)
    assert resident_after(1000) - before < 2e6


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
