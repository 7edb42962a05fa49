"""Skies and suns, which each normal draws from tables of its own."""

import functools

import numpy as np
import pytest

import restir
from restir.testing import bias_test, render_stack

SUN = {"type": "distant", "direction": [-3, -1, 1], "irradiance": 1.5}
OBJECTS = [
    {"type": "rectangle", "size": 12, "facing": [0.1, 1, 0.2], "material": {"color": 0.6}},
    {"type": "sphere", "position": [-1, 1, 0], "material": {"type": "conductor", "roughness": 0.5}},
    {"type": "sphere", "position": [1, 1, 0], "material": {"color": 0.8}},
]
CAMERA = {"position": [0, 3, 4], "target": [0, 0.7, 0], "fov": 45}
KEYS = {"size": [32, 24], "filter": "box"}


@pytest.fixture(scope="module")
def sky(tmp_path_factory):
    """Dim, with a bright patch to one side. Its blocks do not fit its size."""
    image = np.random.default_rng(0).uniform(0.05, 0.3, (37, 67, 3)).astype(np.float32)
    image[8:16, 40:52] += (3, 2, 1)
    file = tmp_path_factory.mktemp("sky") / "sky.exr"
    restir.write(file, image)
    return {"type": "environment", "file": str(file), "rotation": [20, 30, 10]}


def scene(*lights):
    return {"camera": CAMERA, "objects": OBJECTS, "lights": list(lights)}


@pytest.fixture(scope="module")
def expected(sky):
    """With no table: BSDF rays alone find the sky, and the sun alone needs no choice."""

    @functools.cache
    def stack(bounces):
        keys = KEYS | {"spp": 64, "max_bounces": bounces, "first_seed": 1000}
        return render_stack(scene(sky), 32, settings={"techniques": "bsdf"}, **keys) + render_stack(
            scene(SUN), 32, **keys
        )

    return stack


@pytest.mark.parametrize(
    ("integrator", "settings", "bounces", "spp"),
    [
        ("path", {}, 3, 32),
        ("path", {"techniques": "light"}, 3, 64),
        ("ris", {}, 1, 16),
        ("ris", {"preset": "tiles"}, 1, 16),
        ("ris", {"every_light": True}, 1, 32),
        ("restir_pt", {}, 3, 2),
    ],
)
def test_a_sky_and_a_sun_light_every_normal_without_bias(sky, expected, integrator, settings, bounces, spp):
    ours = render_stack(
        scene(sky, SUN), 32, integrator=integrator, settings=settings, max_bounces=bounces, spp=spp, **KEYS
    )
    result = bias_test(ours, expected(bounces))
    assert result.passed, result


def test_a_sun_behind_a_surface_takes_few_of_its_samples():
    """So the sky's light is hardly noisier for it."""
    camera = {"position": [0, 1, 1], "target": [0, 0, 0], "fov": 10}
    lights = [{"type": "environment"}, {"type": "distant", "direction": [0, 1, 0], "irradiance": 10}]
    floor = {"camera": camera, "objects": OBJECTS[:1], "lights": lights}
    image = restir.render(floor, size=(64, 64), spp=1, max_bounces=1, settings={"techniques": "light"})
    assert (image[..., 0] > 0).mean() > 0.85
