"""Scenes whose answers are known."""

import math

import numpy as np
import pytest

import restir
from restir.testing import render_stack

DIRECT = ["path", "direct", "ris", "regir", "restir_di"]
FLOOR = {"type": "rectangle", "size": 200, "facing": [0, 1, 0], "material": {"color": 0.5}}


def picture(scene, spp, **keys):
    renderer = restir.Renderer(restir.load(scene), **{"size": (8, 8), **keys})
    renderer.step(frames=spp)
    assert renderer.stats["non_finite"] == 0
    return renderer.image


def floor_radiance(integrator, objects=(), lights=(), spp=512):
    """Of the floor at the origin, from a camera that sees only that point."""
    camera = {"position": [0.3, 0.2, 0], "target": [0, 0, 0], "fov": 0.01}
    scene = {"camera": camera, "objects": [FLOOR, *objects], "lights": list(lights)}
    settings = {"preset": "offline", "grid.resolution": 2, "grid.slots": 64} if integrator in DIRECT[3:] else {}
    return picture(scene, spp, integrator=integrator, max_bounces=1, settings=settings).mean(axis=(0, 1))


def square_form_factor(half, height):
    """Of a parallel square, from the point under its centre."""
    ratio = half / math.hypot(half, height)
    return 4 / math.pi * ratio * math.atan(ratio)


ABOVE = {"position": [0, 2, 0], "facing": [0, -1, 0], "emission": 3, "material": {"color": 0}}
LIGHTS = {
    # name: objects, lights, irradiance
    "point": ([], [{"type": "point", "position": [1, 2, 0], "intensity": 7}], 7 * 2 / 5**1.5),
    "point with a size": ([], [{"type": "point", "position": [1, 2, 0], "intensity": 7, "size": 1}], 7 * 2 / 5**1.5),
    "point with a range": (
        [],
        [{"type": "point", "position": [0, 2, 0], "intensity": 8, "range": 4}],
        2 * (1 - 0.5**4),
    ),
    "spot": ([], [{"type": "spot", "position": [0, 2, 0], "target": [0.1, 0, 0], "intensity": 8}], 2),
    "distant": ([], [{"type": "distant", "direction": [3, -4, 0], "irradiance": 2}], 1.6),
    "sky": ([], [{"type": "environment", "radiance": 2}], 2 * math.pi),
    "sphere": ([{"type": "sphere", **ABOVE}], [], 3 * math.pi / 4),
    "disk": ([{"type": "disk", **ABOVE}], [], 3 * math.pi / 5),
    "square": ([{"type": "rectangle", "size": 2, **ABOVE}], [], 3 * math.pi * square_form_factor(1, 2)),
    "half-opaque disk": ([{"type": "disk", **ABOVE, "material": {"color": 0, "opacity": 0.5}}], [], 1.5 * math.pi / 5),
    "point behind a veil and smoke": (
        [
            {"type": "disk", "position": [0, 3, 0], "facing": [0, 1, 0], "material": {"color": 0, "opacity": 0.25}},
            {"type": "box", "position": [0, 1.5, 0], "material": {"type": "interface", "absorption": 0.7}},
        ],
        [{"type": "point", "position": [0, 4, 0], "intensity": 16}],
        0.75 * math.exp(-0.7),
    ),
}


@pytest.mark.parametrize("integrator", DIRECT)
@pytest.mark.parametrize("light", LIGHTS)
def test_irradiance_under_each_light(integrator, light):
    objects, lights, irradiance = LIGHTS[light]
    assert floor_radiance(integrator, objects, lights, spp=1024) == pytest.approx(
        [irradiance * 0.5 / math.pi] * 3, rel=0.01
    )


def test_every_light_mode_equals_the_closed_form():
    random = np.random.default_rng(1)
    positions, colors = random.uniform([-3, 0.5, -3], [3, 3, 3], (50, 3)), random.uniform(0, 1, (50, 3))
    scene = {
        "camera": {"type": "orthographic", "extent": 4, "position": [0, 9, 0], "target": [0, 0, 0], "up": [0, 0, -1]},
        "objects": [{**FLOOR, "size": 5}],
        "lights": [
            {"type": "point", "position": p, "intensity": c}
            for p, c in zip(positions.tolist(), colors.tolist(), strict=True)
        ],
    }
    image = picture(scene, 1, integrator="ris", settings={"every_light": True}, filter="center")
    x, z = np.meshgrid(*[np.linspace(-1.75, 1.75, 8)] * 2)
    offsets = positions - np.stack([x, 0 * x, z], axis=-1)[:, :, None]
    expected = (offsets[..., 1] / np.linalg.norm(offsets, axis=-1) ** 3) @ colors * 0.5 / math.pi
    np.testing.assert_allclose(image, expected, rtol=1e-4)


@pytest.mark.parametrize("shape", ["sphere", "box"])
@pytest.mark.parametrize("bounces", [0, 1, 3, 60])
def test_closed_furnace(shape, bounces):
    room = {"type": shape, "flipped": True, "emission": 1, "material": {"color": 0.6}}
    image = picture({"camera": {"position": [0.1, 0, 0.2]}, "objects": [room]}, 1024, max_bounces=bounces)
    assert image.mean() == pytest.approx((1 - 0.6 ** (bounces + 1)) / 0.4, rel=0.005)


@pytest.mark.parametrize(
    "material",
    [
        {"color": 1},
        {"type": "conductor"},
        {"type": "dielectric"},
        {"type": "thin_dielectric"},
        {"type": "coated_diffuse", "color": 1},
        {"color": 0.5, "transmittance": 0.5, "opacity": 0.6},
    ],
)
def test_lossless_objects_vanish_in_a_white_furnace(material):
    objects = [{"type": "sphere", "material": material}, {"type": "box", "position": [1, 0, 1.5], "material": material}]
    scene = {
        "camera": {"position": [0, 1, 6], "target": [0, 0, 0], "fov": 20},
        "objects": objects,
        "lights": [{"type": "environment"}],
    }
    assert picture(scene, 1024, max_bounces=200).mean() == pytest.approx(1, rel=0.005)


def slab(material, near, far):
    return {
        "type": "box",
        "size": [9, 9, near - far],
        "position": [0, 0, (near + far) / 2],
        "material": {"type": "dielectric", **material},
    }


def through(objects, bounces, z=5):
    """What a camera looking down −z sees of an emitter behind the objects."""
    screen = {"type": "rectangle", "position": [0, 0, -5], "emission": 1, "material": {"color": 0}}
    scene = {"camera": {"position": [0, 0, z], "target": [0, 0, -9], "fov": 0.01}, "objects": [*objects, screen]}
    return picture(scene, 1024, max_bounces=bounces).mean(axis=(0, 1))


def passed(a, b):
    return 1 - ((a - b) / (a + b)) ** 2


def test_absorption_inside_glass():
    kept = np.exp(-2 * np.array([0.1, 0.5, 1]))
    expected = 0.96**2 * kept / (1 - (0.04 * kept) ** 2)
    assert through([slab({"absorption": [0.1, 0.5, 1]}, 1, -1)], 30) == pytest.approx(expected, rel=0.005)


def test_overlapping_dielectrics_refract_by_priority():
    glass, water = slab({"ior": 2.4, "priority": 1}, 2, 0), slab({"ior": 1.33, "absorption": 0.3}, 1, -2)
    expected = passed(1, 2.4) * passed(2.4, 1.33) * math.exp(-0.6) * passed(1.33, 1)
    assert through([glass, water], 3) == pytest.approx([expected] * 3, rel=0.005)


def test_camera_inside_glass():
    expected = math.exp(-0.5) * 0.96 * 1.5**2
    assert through([slab({"absorption": 0.5}, 1, -1)], 1, z=0) == pytest.approx([expected] * 3, rel=0.005)


@pytest.mark.parametrize("side", [1e3, 1e5])
def test_a_huge_floor_is_lit_where_it_lies(side):
    scene = {
        "camera": {"position": [0.3, 0.2, 0], "target": [0, 0, 0], "fov": 0.01},
        "objects": [{**FLOOR, "size": side}],
        "lights": [{"type": "point", "position": [0, 1, 0]}],
    }
    assert picture(scene, 1).mean() == pytest.approx(0.5 / math.pi, rel=1e-3)


@pytest.mark.parametrize("integrator", ["direct", "restir_di"])
@pytest.mark.parametrize("shape", ["rectangle", "disk"])
def test_a_panel_flush_with_the_ceiling_shines_in_full(integrator, shape):
    ceiling = {"type": "rectangle", "size": 30, **ABOVE, "emission": 0}
    panel = {"type": shape, **ABOVE, "scale": 4}
    share = square_form_factor(2, 2) if shape == "rectangle" else 16 / 20
    assert floor_radiance(integrator, [ceiling, panel]) == pytest.approx([1.5 * share] * 3, rel=0.01)


def test_a_moving_panel_may_have_no_thickness():
    panel = {"type": "rectangle", **ABOVE, "scale": [2, 2, 0], "position": {"keys": [[0, [0, 2, 0]], [1, [1, 2, 0]]]}}
    assert floor_radiance("direct", [panel]) == pytest.approx([1.5 * square_form_factor(1, 2)] * 3, rel=0.005)


def test_a_far_camera_sees_what_lies_just_behind_a_clear_sheet():
    sheet = {**FLOOR, "size": 2, "position": [0, 0.001, 0], "material": {"opacity": 0}}
    scene = {
        "camera": {"type": "orthographic", "extent": 1, "position": [0, 1000, 0], "target": [0, 0, 0], "up": [0, 0, 1]},
        "objects": [FLOOR, sheet],
        "lights": [{"type": "distant", "direction": [0, -1, 0]}],
    }
    assert picture(scene, 1).mean() == pytest.approx(0.5 / math.pi, rel=1e-3)


def test_the_far_side_of_a_two_sided_sphere_takes_no_weight_in_reuse():
    spin = {"keys": [[0, [0, 0, 0]], [1, [0, 0, 1800]]]}
    ball = {"type": "sphere", "position": [0, 2, 0], "rotation": spin, "emission": {"radiance": 3, "two_sided": True}}
    scene = {"camera": {"position": [0.3, 0.2, 0], "target": [0, 0, 0], "fov": 0.01}, "objects": [FLOOR, ball]}
    settings = {"target_visibility": False, "initial_visibility": False, "candidates.grid": 0, "candidates.local": 1}
    stack = render_stack(
        scene, 64, integrator="restir_di", settings=settings, size=[32, 32], history=6, spp=1, start=0.5
    )
    assert stack.mean() == pytest.approx(1.5 / 4, rel=0.03)


def test_a_reused_light_point_keeps_its_full_precision():
    """The emitter's pattern is finer than 16 bits, so a point that was rounded after its target was evaluated would
    turn black half of the time when shading looks at it again."""
    panel = {
        "type": "rectangle",
        "size": 2,
        **ABOVE,
        "emission": {"type": "checkerboard", "a": 6, "b": 0, "uv_scale": 100_003},
    }
    scene = {"camera": {"position": [0.3, 0.2, 0], "target": [0, 0, 0], "fov": 0.01}, "objects": [FLOOR, panel]}
    settings = {"target_visibility": False, "initial_visibility": False, "candidates.grid": 0, "candidates.local": 4}
    stack = render_stack(scene, 32, integrator="restir_di", settings=settings, size=[32, 32], history=3, spp=1)
    assert stack.mean() == pytest.approx(1.5 * square_form_factor(1, 2), rel=0.02)
