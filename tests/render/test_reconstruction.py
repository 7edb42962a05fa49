"""Denoising and upscaling: they lower the error, keep small lights and textures, and are charged and flagged."""

import numpy as np
import pytest

import restir

FILTERS = [{"denoise": "oidn"}, {"denoise": "temporal"}, {"upscale": 2}, {"denoise": "temporal", "upscale": 3}]


@pytest.fixture
def noisy(room):
    """A checked floor and a ball, under two lamps of different colours, seen by a camera that slides."""
    room["render"] |= {"size": [97, 64], "spp": 1}
    room["materials"]["floor"]["color"] = {"type": "checkerboard", "uv_scale": 60}
    room["camera"]["position"] = {"keys": [[-1, [-1, 2, 4]], [1, [1, 2, 4]]]}
    room["lights"][0]["intensity"] = [2, 8, 16]
    return room


def error(image, reference):
    return restir.metrics(image, reference)["display_mse"]


@pytest.mark.parametrize("denoise", ["oidn", "temporal"])
def test_denoising_lowers_the_error_and_keeps_the_light(noisy, denoise):
    reference = restir.render(noisy, spp=256, seed=9, filter="center")
    plain = restir.render(noisy, filter="center")
    denoised = restir.render(noisy, filter="center", denoise=denoise, history=8)
    assert error(denoised, reference) < error(plain, reference) / 5
    assert denoised.mean() == pytest.approx(reference.mean(), rel=0.03)


def test_history_follows_the_camera_and_lowers_flicker(noisy):
    keys = {"frames": 6, "fps": 10, "filter": "center"}
    truth = restir.render(noisy, spp=128, seed=9, **keys)
    filtered = restir.render(noisy, denoise="temporal", history=8, **keys)
    alone = np.stack(
        [
            restir.render(noisy, denoise="temporal", filter="center", start=time, seed=n)
            for n, time in enumerate(truth.times)
        ]
    )
    with_history, without = (np.square(np.diff(frames - truth, axis=0)).mean() for frames in (filtered, alone))
    assert with_history < without and error(filtered[-1], truth[-1]) < error(alone[-1], truth[-1])


def test_upscaling_restores_textures_and_edges(noisy):
    noisy["render"]["size"] = [96, 64]
    reference = restir.render(noisy, spp=256, seed=9)
    coarse = restir.render(noisy, spp=256, size=(48, 32)).repeat(2, axis=0).repeat(2, axis=1)
    assert error(restir.render(noisy, spp=256, upscale=2), reference) < error(coarse, reference) / 3


@pytest.mark.parametrize("keys", FILTERS)
def test_a_small_moving_light_and_its_mirror_image_survive(noisy, keys):
    path = {"keys": [[-1, [-6, 1.2, 0]], [1, [6, 1.2, 0]]]}
    noisy["objects"][1] = {
        "type": "rectangle",
        "size": 2,
        "position": [0, 0.01, 1],
        "facing": [0, 1, 0],
        "material": {"type": "conductor"},
    }
    noisy["objects"].append({"type": "sphere", "radius": 0.03, "position": path, "emission": [0, 500, 0]})
    reference = restir.render(noisy, spp=16, filter="center")
    lit = reference[..., 1] > 100
    assert lit[:20].any() and lit[30:].any()
    image = restir.render(noisy, filter="center", history=4, **keys)
    np.testing.assert_allclose(image[lit][:, 1], reference[lit][:, 1], rtol=0.01)
    assert image[~lit].max() < 5  # neither a halo nor a trail


@pytest.mark.parametrize("denoise", ["oidn", "temporal"])
def test_lights_with_rays_of_their_own_pass_through_untouched(denoise):
    """They are smaller than a pixel, so the guides miss most of them."""
    path = [{"keys": [[-1, [x, y, -9]], [1, [x + 3, y, -9]]]} for x in range(-4, 2) for y in range(-2, 3)]
    sparks = [
        {"type": "sphere", "radius": 0.03, "position": one, "emission": 300, "material": {"color": 0}} for one in path
    ]
    scene = {"camera": {"position": [0, 0, 0]}, "objects": sparks}
    keys = {"settings": {"specular_light": "on"}, "size": (48, 32), "history": 3, "spp": 1}
    plain = restir.render(scene, **keys)
    assert plain.max() > 5
    np.testing.assert_allclose(restir.render(scene, denoise=denoise, **keys), plain, rtol=1e-3, atol=0.01)


@pytest.mark.parametrize("keys", FILTERS)
def test_it_is_charged_and_flagged_and_repeats(noisy, keys):
    def stepped(threads):
        renderer = restir.Renderer(restir.load(noisy), "restir_di", threads=threads, **keys)
        for time in (0, 0.1, 0.1):
            renderer.step(time)
        return renderer

    renderer = stepped(1)
    stats = renderer.stats
    assert stats["biased"] and stats["frames"] == 2
    ours = sum(stats["passes"].get(name, 0) for name in ("guides", "denoise", "upscale"))
    assert (
        0 < ours <= stats["reconstruction_seconds"] * (1 + 1e-9)
        and stats["reconstruction_seconds"] < stats["render_seconds"]
    )
    assert renderer.image.shape == (64, 97, 3) and renderer.aov("confidence").shape == renderer.aov("depth").shape
    assert np.array_equal(stepped(2).image, renderer.image)
    renderer.clear()
    assert not renderer.image.any()


def test_flags_are_checked(cli, save, room, tmp_path):
    file = save("room.json", room)
    assert "(biased)" in cli("render", file, "--denoise", "oidn", "--upscale", 2, "--aov", "normal").stderr
    assert restir.read(tmp_path / "room.exr").shape == (16, 24, 3)
    assert "did you mean 'oidn'" in cli("render", file, "--denoise", "odin", status=2).stderr
    assert "from 1 to 8" in cli("render", file, "--upscale", 0, status=2).stderr
