"""Histograms in files, and what is said before a render that could only fail."""

import json

import numpy as np
import pytest

import restir
from validation.time_of_flight import ROOM, room

BINS = {"histogram.start": 8.1, "histogram.end": 12.1, "histogram.bins": 12}


def test_a_histogram_goes_to_npy_exr_and_png(cli, save, tmp_path):
    job = save("job.json", {"scene": str(ROOM), "integrator": "tof_restir", "settings": BINS, "spp": 1})
    cli("render", job, "-o", "a.npy", "-o", "a.exr", "-o", "a.png", "--aov", "depth", "--stats", "stats.json")
    array = np.load(tmp_path / "a.npy")
    assert (array.shape, array.dtype) == ((16, 20, 12, 3), np.float32)
    for same in (restir.read(tmp_path / "a.exr"), restir.read(tmp_path / "a.npy"), restir.render(job)):
        np.testing.assert_array_equal(same, array)
    np.testing.assert_array_equal(restir.read(tmp_path / "a.exr", "bin0010"), array[:, :, 10])
    assert restir.read(tmp_path / "a.exr", "depth").shape == (16, 20)
    np.testing.assert_allclose(restir.read(tmp_path / "a.png"), restir.display(array.sum(axis=2) / 3), atol=0.003)
    for edges in (restir.bin_edges(tmp_path / "a.exr"), json.loads((tmp_path / "stats.json").read_text())["bin_edges"]):
        np.testing.assert_allclose(edges, np.linspace(8.1, 12.1, 13), rtol=1e-15)

    np.save(tmp_path / "b.npy", np.asfortranarray(array * 2.0, np.float64))
    assert json.loads(cli("diff", "b.npy", "a.exr", "--json").stdout)["nmse"] == pytest.approx(1)
    cli("render", job, "-o", "c.exr", "--set", "histogram.end=13")
    assert "bins span 8.1 to 13" in cli("diff", "c.exr", "a.exr", status=2).stderr


def test_an_exr_holds_the_most_bins_that_there_can_be(tmp_path):
    settings = BINS | {"histogram.bins": 8192, "walks": 64}
    file = tmp_path / "a.exr"
    array = restir.render(ROOM, integrator="tof_path", settings=settings, size=[3, 2], spp=64, output=file, aov="depth")
    np.testing.assert_array_equal(restir.read(file), array)
    lit = array.sum(axis=(0, 1, 3)).nonzero()[0][-1]
    assert lit > 8000
    np.testing.assert_array_equal(restir.read(file, f"bin{lit}"), array[:, :, lit])
    assert restir.read(file, "depth").shape == (2, 3)


def test_metrics_count_each_bin_within_a_mask_of_pixels():
    reference = np.ones((2, 2, 5, 3))
    image = reference.copy()
    image[0, 0, 4], image[1, 1] = 3, 9
    assert restir.metrics(image, reference, mask=[[1, 1], [0, 0]])["mse"] == pytest.approx(4 / 10)
    with pytest.raises(restir.InputError, match="5 bins and the reference has 0"):
        restir.metrics(image, reference[:, :, 0])


def test_a_swept_gate_equals_fixed_ones():
    scene, keys = restir.load(ROOM), {"integrator": "tof_path", "spp": 4, "start": 2}
    sweep = {"gate": {"center": {"keys": [[2, 1], [4, 19]]}, "width": 1}}
    frames = restir.render(scene, settings=sweep, frames=2, fps=1, **keys)
    assert not frames[0].any()  # before the light arrives, which is no fault in a sweep
    renderer = restir.Renderer(scene, "tof_path", settings={"gate.center": 10, "gate.width": 1})
    renderer.step(3, frames=4)
    renderer.clear()
    renderer.step(3, frames=4)
    assert frames[1].any()
    np.testing.assert_array_equal(frames[1], renderer.image)


def test_a_laser_is_described_and_edited_like_any_light():
    scene = restir.load(ROOM)
    scene.lights["pulse"] = {"type": "laser", "parent": "camera", "angle": 2, "power": [1, 2, 3]}
    laser = dict(scene.lights["pulse"])
    assert (laser["angle"], laser["power"], laser["direction"]) == (2, [1, 2, 3], [0, 0, -1])
    scene.lights["pulse"] = laser
    assert dict(scene.lights["pulse"]) == laser


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"settings": {"gate.center": 5}}, "no path can reach the gate from 4.975 to 5.025: the shortest is about 7."),
        ({"settings": {"gate.center": 900}}, "none with 5 bounces is longer than"),
        ({"settings": BINS | {"histogram.start": 0, "histogram.end": 6}}, "no path can reach the histogram"),
        ({"settings": BINS | {"histogram.bins": 8000}, "size": [4000, 4000]}, "4000x4000x8000 bins needs"),
        ({"settings": BINS | {"gate.width": 1}}, "'gate.width': it does nothing without a gate"),
        ({"settings": BINS | {"histogram.end": 3}}, "greater than 'histogram.start'"),
        ({"settings": {"histogram.end": 3}}, "without 'histogram.bins'"),
        ({"settings": {"gate.width": 1e-6}}, "lost in the rounding"),
        ({"settings": {"gate.center": {"keys": [[1, 9], [0, 10]]}}}, "each key's time must be later"),
        ({"keep_lights": False}, "nothing in the scene sends a pulse"),
        (
            {"lights": [{"type": "laser", "name": "pulse", "position": [0, 1, 2], "direction": [0, 0, 1]}]},
            "the beam ends",
        ),
        ({"lights": [{"type": "environment"}], "settings": {"gate.kernel": "all"}}, "has no path length"),
        ({"integrator": "path"}, "cannot render a laser"),
    ],
)
def test_a_hopeless_render_is_explained_and_writes_nothing(cli, save, tmp_path, keys, message):
    job = save("job.json", {"scene": str(ROOM), "integrator": "tof_restir", "time": 100, "output": "a.exr"} | keys)
    assert message in cli("render", job, status=2).stderr
    assert not (tmp_path / "a.exr").exists()


def test_a_renderer_explains_a_still_scene_at_its_first_step():
    scene = room() | {"camera": {"position": [0, 1, 3.5]}, "lights": [{"type": "point", "position": [0, 1, 0]}]}
    scene["objects"] = scene["objects"][:5]
    with pytest.raises(restir.InputError, match="no path can reach"):
        restir.Renderer(restir.load(scene), "tof_path", settings={"gate.center": 1}).step()
