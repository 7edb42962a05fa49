"""pbrt's conventions, checked on pictures whose values are known."""

import numpy as np
import pytest

import restir

FRONT = 'LookAt 0 0 5  0 0 0  0 1 0 Camera "orthographic"'
SQUARE = """Shape "trianglemesh" "point3 P" [-1 -1 0  1 -1 0  1 1 0  -1 1 0] "integer indices" [0 1 2 0 2 3]
    "point2 uv" [0 0 1 0 1 1 0 1]"""


@pytest.fixture
def render(tmp_path):
    def run(world, camera=FRONT, size=1, spp=1, image=None):
        if image is not None:
            restir.write(tmp_path / "image.exr", np.repeat(np.float32(image)[..., None], 3, axis=2))
        (tmp_path / "s.pbrt").write_text(f"{camera} WorldBegin {world}")
        return restir.render(tmp_path / "s.pbrt", size=(size, size), filter="center", spp=spp)[..., 0]

    return run


def test_an_image_is_upright_and_mirrored_by_the_left_handed_camera(render):
    seen = render(f'AreaLightSource "diffuse" "string filename" "image.exr" {SQUARE}', size=2, image=[[1, 2], [3, 4]])
    np.testing.assert_allclose(seen, [[2, 1], [4, 3]], rtol=1e-4)


@pytest.mark.parametrize(
    ("before", "normals", "radiance"),
    [
        ("", "", 3),
        ("ReverseOrientation", "", 0),
        ("Scale -1 1 1", "", 3),
        ("Scale 1 1 -1", "", 0),
        ("", '"normal N" [0 0 -1 0 0 -1 0 0 -1 0 0 -1]', 0),
        ("ReverseOrientation", '"normal N" [0 0 -1 0 0 -1 0 0 -1 0 0 -1]', 3),
    ],
)
def test_the_side_that_emits(render, before, normals, radiance):
    seen = render(f'{before} AreaLightSource "diffuse" "rgb L" [3 3 3] {SQUARE} {normals}', size=2)
    np.testing.assert_allclose(seen, radiance, rtol=1e-5)


@pytest.mark.parametrize(
    ("toward", "row", "column"), [("0.01 0 1", 2, 2), ("1 0 0.1", 2, 4), ("0 1 0.1", 4, 2), ("0.01 -0.01 -1", 0, 4)]
)
def test_the_layout_of_an_environment_map(render, toward, row, column):
    image = np.arange(1, 26).reshape(5, 5)
    camera = f'LookAt 0 0 0 {toward} 1 1 0 Camera "perspective"'
    assert render('LightSource "infinite" "string filename" "image.exr"', camera, image=image) == image[row, column]


def test_power_is_given_to_each_triangle(render):
    world = """AreaLightSource "diffuse" "float power" 3.14159265
        Shape "trianglemesh" "point3 P" [0 -2 0  0 2 0  -2 0 0  4 0 0] "integer indices" [0 1 2 1 0 3]"""
    np.testing.assert_allclose(render(world, size=2), [[1 / 8, 1 / 4]] * 2, rtol=1e-4)


def test_a_lit_plane_behind_an_absorbing_ball(render):
    world = f"""LightSource "distant" "point3 from" [3 0 4] "point3 to" [0 0 0] "float illuminance" 10 {SQUARE}
        MakeNamedMedium "ink" "string type" "homogeneous" "rgb sigma_a" [2 2 2] "rgb sigma_s" [0 0 0]
        MediumInterface "ink" "" Material "interface" Translate 0 0 3 Shape "sphere" "float radius" 0.25"""
    assert render(world, spp=16).item() == pytest.approx(0.5 / np.pi * 8 * np.exp(-1), rel=2e-3)


@pytest.mark.parametrize("kind", ["conductor", "coatedconductor"])
def test_a_textured_metal_equals_a_constant_one(render, kind):
    def seen(reflectance):
        world = f"""LightSource "infinite" Texture "t" "spectrum" "imagemap" "string filename" "image.exr"
            Material "{kind}" {reflectance} Shape "sphere" """
        return render(world, size=8, spp=4, image=[[0.25]])

    constant = seen('"rgb reflectance" [0.25 0.25 0.25]')
    assert constant.min() < 0.3
    if kind == "conductor":
        assert constant[4, 4] == pytest.approx(0.25, rel=0.01)
    np.testing.assert_allclose(seen('"texture reflectance" "t"'), constant, rtol=1e-4)
