"""Caustics: against BSDF sampling where that can find them, and against closed forms where it cannot."""

import functools

import numpy as np
import pytest

import restir
from restir.testing import bias_test, check_bias, render_stack
from validation.caustics import SMS
from validation.glass_ball import glass_ball
from validation.path_room import path_room

SMALL = {"size": (16, 12), "start": 1}
PHOTONS = {"caustics": "photons"}


@functools.cache
def ball(mesh):
    scene = restir.load(glass_ball(mesh=mesh, light_size=3, moving=True))
    return scene, render_stack(scene, 32, first_seed=1 << 20, spp=2048, **SMALL)


@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        *({"caustics": "mnee", "manifold.iterations": limit} for limit in (0, 1, 20)),
        SMS,
        PHOTONS,
    ],
    ids=str,
)
def test_the_mean_does_not_depend_on_the_solver(settings, mesh):
    scene, reference = ball(mesh)
    result = bias_test(
        render_stack(scene, 32, spp=96, settings=settings, **SMALL), reference, alpha=0.001, tolerance=0.03
    )
    assert result.passed, result


def test_bsdf_rays_bring_the_roots_that_sms_seldom_finds():
    scene, reference = ball(False)
    hasty = SMS | {"manifold.iterations": 4}
    whole, capped = (
        bias_test(render_stack(scene, 32, spp=96, settings=settings, **SMALL), reference, alpha=0.001, tolerance=0.03)
        for settings in (hasty, hasty | {"sms.trials": 128})
    )
    assert (whole.verdict, capped.verdict) == ("pass", "fail")


@pytest.mark.parametrize("mesh", [False, True])
def test_the_manifold_shift_keeps_the_light_while_it_moves(mesh):
    scene, reference = ball(mesh)
    stack = render_stack(scene, 512, integrator="restir_pt", settings={"caustics": "mnee"}, history=3, spp=1, **SMALL)
    result = bias_test(stack, reference, alpha=0.001, tolerance=0.04)
    assert result.passed, result


@pytest.mark.parametrize(
    "keys",
    [
        {"filter": "tent"},
        {"filter": "mitchell"},
        {"camera": {"lens_radius": 0.3, "focus_distance": 3}},
        {"camera": {"type": "orthographic", "extent": 2}},
    ],
    ids=str,
)
def test_photons_reach_the_film_through_any_filter_and_camera(keys):
    scene = restir.load(glass_ball(light_size=3))
    many = {"settings": PHOTONS | {"photons.count": 2}, "spp": 32}
    result = check_bias(scene, many, {"spp": 768}, alpha=0.001, tolerance=0.03, **SMALL, **keys)
    assert result.passed, result


@pytest.mark.parametrize(("method", "gain"), [("mnee", 4), ("photons", 20)])
def test_aiming_takes_the_noise_out_of_a_caustic(method, gain):
    scene = restir.load(glass_ball(light_size=0.5))

    def variance(settings):
        return np.mean(render_stack(scene, 32, spp=16, settings=settings, **SMALL)[:, 6:9, 6:10].var(axis=0))

    assert variance({"caustics": method}) < variance({}) / gain


def floor_under(objects, light, integrator="path", bounces=3, **settings):
    """The radiance of a white floor at the origin, seen from just above it."""
    camera = {"position": [0, 0.01, 0.01], "target": [0, 0, 0], "fov": 0.1}
    floor = {"type": "rectangle", "size": 0.02, "facing": [0, 1, 0], "material": {"color": 1}}
    scene = restir.load({"camera": camera, "objects": [floor, *objects], "lights": [light]})
    return restir.render(
        scene, integrator=integrator, settings=settings, size=(8, 8), spp=96, max_bounces=bounces
    ).mean()


@pytest.mark.parametrize("integrator", ["path", "restir_pt"])
def test_a_point_light_behind_a_slab(integrator):
    """A slab of thickness d brings the light nearer by d (1 − 1/η), and each face reflects 4%."""
    slab = {"type": "box", "size": [20, 1, 20], "position": [0, 1.5, 0], "material": {"type": "dielectric"}}
    light = {"type": "point", "position": [0, 3, 0], "intensity": 1}
    assert floor_under([slab], light, integrator) == 0
    assert floor_under([slab], light, integrator, caustics="sms") == pytest.approx(
        0.96**2 / (3 - 1 / 3) ** 2 / np.pi, rel=0.04
    )


@pytest.mark.parametrize(
    ("light", "irradiance"),
    [
        ({"type": "point", "position": [1, -1, 0], "intensity": 1}, 3 / 10**1.5),
        ({"type": "distant", "direction": [0, 1, -1], "irradiance": 1}, 0.5**0.5),
    ],
)
def test_a_light_in_a_mirror(light, irradiance):
    mirror = {
        "type": "rectangle",
        "size": 20,
        "position": [0, 1, 0],
        "facing": [0, -1, 0],
        "material": {"type": "conductor"},
    }
    assert floor_under([mirror], light, bounces=2, caustics="sms") == pytest.approx(irradiance / np.pi, rel=0.06)


def test_a_point_light_casts_the_caustics_of_a_small_lamp_at_every_bounce():
    def box(lamp_objects, lights):
        room = {"type": "box", "size": 4, "flipped": True, "material": {"color": 0.8}}
        shade = {"type": "sphere", "radius": 1, "position": [0, 0.5, 0], "material": {"type": "dielectric"}}
        camera = {"position": [1.5, -1.5, 1.5], "target": [2, -2, 0], "fov": 50}
        return restir.load({"camera": camera, "objects": [room, shade, *lamp_objects], "lights": lights})

    keys = {"size": (8, 8), "max_bounces": 4}
    lamp = {
        "type": "sphere",
        "radius": 0.15,
        "position": [0, 0.5, 0],
        "emission": 1 / (np.pi * 0.15**2),
        "material": {"type": "interface"},
    }
    expected = restir.render(box([lamp | {"material": {"color": 0}}], []), spp=8192, **keys).mean()
    point = box([], [{"type": "point", "position": [0, 0.5, 0], "intensity": 1}])
    # The lamp absorbs the 4% that the glass sends back through the centre.
    found = restir.render(point, settings={"caustics": "sms"}, spp=256, **keys).mean()
    assert found == pytest.approx(expected, rel=0.05)


def test_point_caustics_are_another_integrand():
    study = {"scenes": [{"name": "Ball", "scene": glass_ball(light_size=0)}], "reference": {"spp": 2}, "seeds": 1}
    study |= {
        "methods": [{"integrator": "path", "settings": {"caustics": "sms"}}],
        "protocol": {"type": "offline", "seconds": 0.01},
    }
    with pytest.raises(restir.InputError, match="point_caustics"):
        restir.compare(study, quiet=True)


def test_seen_lights_keep_their_mean_and_lose_their_noise():
    sparks = [{"type": "sphere", "radius": 0.03, "position": [x / 3 - 1.5, 1.2, 1], "emission": 100} for x in range(10)]
    room = path_room(moving=True)
    scene = restir.load(room | {"objects": room["objects"] + sparks})
    own_rays = {"settings": {"specular_light": "on"}}
    result = check_bias(scene, own_rays | {"spp": 16}, {"spp": 192}, start=1, max_bounces=3, tolerance=0.02)
    assert result.passed, result
    plain, aimed = (render_stack(scene, 16, spp=1, start=1, **keys).var(axis=0).mean() for keys in ({}, own_rays))
    assert aimed < plain / 10


@pytest.mark.parametrize("material", ["conductor", "dielectric"])
@pytest.mark.parametrize("pixel_filter", ["box", "gaussian"])
def test_glints_keep_their_mean_and_lose_their_noise(material, pixel_filter):
    places = np.random.default_rng(1).normal(size=(40, 3))
    sparks = [
        {"type": "sphere", "radius": 0.04, "position": 4 * place / np.linalg.norm(place), "emission": 1000}
        for place in places
    ]
    ball = {"type": "sphere", "material": {"type": material}}
    scene = restir.load({"camera": {"position": [0, 0, 3], "target": [0, 0, 0], "fov": 26}, "objects": [ball, *sparks]})
    keys = {"size": (24, 24), "max_bounces": 4, "filter": pixel_filter}
    aimed, even = (
        render_stack(scene, 32, spp=spp, settings={"specular_light": "on", "specular_light.glints": rays}, **keys)
        for spp, rays in ((8, 8), (64, 0))
    )
    result = bias_test(aimed, even, alpha=0.001, tolerance=0.04)
    assert result.passed, result
    assert 8 * aimed.var(axis=0).mean() < 64 * even.var(axis=0).mean() / 3


def test_a_scene_without_mirrors_or_glass_runs_none_of_it():
    lamps = [{"type": "sphere", "radius": 0.05, "position": [x / 20 - 2, 1, -4], "emission": 9} for x in range(80)]
    scene = restir.load(
        {"objects": [{"type": "box", "size": 12, "flipped": True}, *lamps], "camera": {"position": [0, 0, 0]}}
    )
    renderers = [
        restir.Renderer(scene, "restir_pt", settings=settings, size=(16, 12))
        for settings in ({}, {"caustics": "none", "specular_light": "off"})
    ]
    for renderer in renderers:
        renderer.step(frames=2)
    assert set(renderers[0].stats["passes"]) == set(renderers[1].stats["passes"])
    assert renderers[0].stats["rays"] == renderers[1].stats["rays"]
    np.testing.assert_array_equal(renderers[0].image, renderers[1].image)


def test_each_extra_has_a_view():
    settings = {"guiding": True, "cache.roulette": True, "cache.splitting": True, "cache.stride": 1, "trees": 2}
    scene = restir.load(path_room(moving=False))
    renderer = restir.Renderer(
        scene, "restir_pt", settings=settings | {"mutations": 2, "specular_light": "on"}, size=(96, 72)
    )
    renderer.step(1, frames=8)
    assert renderer.aov("guide").max() > 4
    assert set(np.unique(renderer.aov("trees"))) == {1, 2, 4, 8}
    assert set(np.unique(renderer.aov("mutations"))) == {0, 1, 2}
    assert renderer.aov("specular_rays").min() == 2 < 8 < renderer.aov("specular_rays").max()
    assert renderer.aov("cache").mean() == pytest.approx(renderer.image.mean(), rel=0.1)
