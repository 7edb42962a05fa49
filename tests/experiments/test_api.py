"""The Python interface to scenes, renderers and images."""

import ast
import inspect
import io
import os
import signal
import threading
from pathlib import Path

import _restir
import numpy as np
import PIL.Image
import pytest

import restir

SIZE = {"size": (12, 8), "filter": "center", "max_bounces": 1}


@pytest.fixture
def lamp_only(room):
    """With one point light and rays through pixel centres, a frame has no noise."""
    del room["objects"][2]
    return restir.load(room)


def test_steps_accumulate_and_reset_repeats_them(room):
    renderer = restir.Renderer(restir.load(room), seed=5)
    renderer.step()
    renderer.step(frames=2)
    assert renderer.stats["frames"] == 3
    assert np.array_equal(renderer.image, restir.render(room, spp=3, seed=5))
    renderer.reset(seed=6)
    renderer.step()
    assert np.array_equal(renderer.image, restir.render(room, spp=1, seed=6))
    renderer.step(time=0.1)
    assert renderer.stats["frames"] == 1


def test_lights_are_a_mapping_whose_edits_reach_the_next_frame(lamp_only):
    lights, renderer = lamp_only.lights, restir.Renderer(lamp_only, "direct", **SIZE)
    renderer.step()
    first = renderer.image
    assert (list(lights), lights["lamp"]["intensity"]) == (["lamp"], [5, 4, 3])

    lights["lamp"] = {**lights["lamp"], "intensity": np.array([10, 8, 6])}
    renderer.step()
    np.testing.assert_allclose(renderer.image, 2 * first, rtol=1e-5)

    lights["copy"] = lights.pop("lamp")
    renderer.step()
    np.testing.assert_allclose(renderer.image, 2 * first, rtol=1e-5)
    del lights["copy"]
    renderer.step()
    assert first.any() and not renderer.image.any() and len(lights) == 0


def test_an_edit_that_would_be_lost_or_is_wrong_raises(lamp_only):
    with pytest.raises(TypeError):
        lamp_only.lights["lamp"]["intensity"] = 1
    with pytest.raises(KeyError):
        del lamp_only.lights["sun"]
    with pytest.raises(restir.InputError, match=r"scene.lights\['lamp'\].*did you mean 'intensity'"):
        lamp_only.lights["lamp"] = {"type": "point", "intensty": 1}
    assert lamp_only.lights["lamp"]["intensity"] == [5, 4, 3]


def test_material_edits_reach_the_next_frame(room):
    del room["objects"][2]
    scene = restir.load(room)
    renderer = restir.Renderer(scene, "direct", **SIZE)
    metal = {"type": "conductor", "color": [0.9, 0.6, 0.2], "roughness": 0.5}
    checked = {"color": {"type": "checkerboard", "uv_scale": 20}}

    def agrees_with(**materials):
        room["materials"] |= materials
        renderer.step()
        return np.allclose(renderer.image, restir.render(room, integrator="direct", spp=1, **SIZE), rtol=1e-5)

    assert agrees_with() and set(scene.materials) == {"floor", "red"}
    scene.materials["red"]["color"] = [0.1, 0.2, 0.9]
    assert not agrees_with() and agrees_with(red={"color": [0.1, 0.2, 0.9]})
    scene.materials["red"] = {"type": "conductor", "color": [0.9, 0.6, 0.2], "alpha": 0.01}
    assert scene.materials["red"]["roughness"] == pytest.approx(0.1)
    scene.materials["red"].update(roughness=0.5)
    assert agrees_with(red=metal)
    mix = {"type": "mix", "first": checked, "second": metal}
    scene.materials["floor"] = mix
    assert agrees_with(floor=mix)

    with pytest.raises(restir.InputError, match="did you mean 'color'"):
        scene.materials["red"].update(roughness=0.1, colour=1)
    with pytest.raises(restir.InputError, match=r"missing\.png"):
        scene.materials["red"] = {"color": {"file": "missing.png"}}
    with pytest.raises(KeyError):
        scene.materials["blue"] = metal
    assert scene.materials["red"]["roughness"] == pytest.approx(0.5)


@pytest.mark.parametrize(("integrator", "field"), [("restir_di", "uv"), ("restir_pt", "anchor_uv")])
def test_reservoirs_read_as_records(room, integrator, field):
    renderer = restir.Renderer(restir.load(room), integrator)
    renderer.step(frames=3)
    reservoirs = renderer.reservoirs
    assert reservoirs.shape == (16, 24) and reservoirs[field].shape == (16, 24, 2)
    assert np.array_equal(reservoirs["confidence"], renderer.aov("confidence"))
    targets = reservoirs["contribution"] @ [0.212671, 0.715160, 0.072169]
    np.testing.assert_allclose(targets * reservoirs["contribution_weight"], renderer.aov("weight"), rtol=1e-4)
    assert {0, 2} <= set(reservoirs["light"].ravel()) or {1, 2} <= set(reservoirs["light"].ravel())
    with pytest.raises(restir.InputError, match="no reservoirs"):
        _ = restir.Renderer(renderer.scene).reservoirs


def test_a_histogram_reads_back_with_its_times_and_edges(room, tmp_path):
    keys = {"integrator": "tof_restir", "settings": {"histogram": {"start": 4, "end": 14, "bins": 5}}}
    rendered = restir.render(room, frames=2, fps=2, output=tmp_path / "out.exr", **keys)
    read = restir.read(tmp_path / "out.####.exr")
    assert read.shape == (2, 16, 24, 5, 3) and np.array_equal(read, rendered) and read._repr_png_()
    assert (list(read.times), list(read.bin_edges)) == ([0, 0.5], [4, 6, 8, 10, 12, 14])
    renderer = restir.Renderer(restir.load(room), **keys)
    renderer.step()
    assert np.array_equal((renderer.reservoirs["weight"] > 0).any(axis=(0, 1)), renderer.image.any(axis=(0, 1, 3)))
    with pytest.raises(restir.InputError, match="histogram"):
        restir.render(room, denoise="oidn", **keys)


def test_images_display_in_jupyter_and_stay_plain_arrays(room):
    image = restir.render(room, display={"exposure": 1})
    shown = np.asarray(PIL.Image.open(io.BytesIO(image._repr_png_())))
    assert np.abs(shown - 255 * restir.display(image, exposure=1)).max() <= 0.501
    assert image[..., 0]._repr_png_().startswith(b"\x89PNG") and image[0, 0]._repr_png_() is None
    assert type(image.mean()) is np.float32 and isinstance(image, np.ndarray)


def test_the_stubs_cover_the_extension_and_all_that_is_public_is_documented():
    def names(body):
        return {node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", None) for node in body}

    def public(owner):
        return {name for name in vars(owner) if not name.startswith("_")}

    stubs = ast.parse((Path(__file__).parents[2] / "experiments/bindings/_restir.pyi").read_text()).body
    assert public(_restir) <= names(stubs)
    for stub in (node for node in stubs if isinstance(node, ast.ClassDef)):
        assert public(getattr(_restir, stub.name)) == names(stub.body) - {None, "__init__"}
    for thing in (getattr(restir, name) for name in restir.__all__ if name not in ("InputError", "__version__")):
        members = [getattr(thing, name) for name in public(thing)] if inspect.isclass(thing) else []
        assert all(one.__doc__ for one in [thing, *members] if callable(one) or isinstance(one, property)), thing


def test_views_share_a_stage_and_may_have_their_own_camera(lamp_only):
    following = restir.Renderer(lamp_only, **SIZE)
    fixed = restir.Renderer(lamp_only, camera={"fov": 20}, **SIZE)
    assert following._stage is fixed._stage
    assert lamp_only.camera["fov"] == 35
    narrow = restir.render(lamp_only, camera={"fov": 20}, spp=1, **SIZE)

    lamp_only.camera["fov"] = 60
    following.step()
    fixed.step()
    assert np.array_equal(fixed.image, narrow)
    assert np.array_equal(following.image, restir.render(lamp_only, spp=1, **SIZE))
    assert not np.array_equal(following.image, narrow)


def test_reservoirs_grow_more_confident_with_steps(room):
    renderer = restir.Renderer(restir.load(room), "restir_di", settings={"spatial.neighbors": 3})
    renderer.step(0)
    first = renderer.aov("confidence")
    for frame in range(1, 5):
        renderer.step(frame / 30)
    assert first.shape == (16, 24)
    assert renderer.aov("confidence").mean() > 2 * first.mean()
    with pytest.raises(restir.InputError, match="confidence"):
        renderer.aov("confidense")


def test_render_writes_only_what_is_asked_and_stacks_a_sequence(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert restir.render(room, frames=3).shape == (3, 16, 24, 3)
    assert not list(tmp_path.iterdir())
    images = restir.render(room, frames=3, start=1, fps=4, output=tmp_path / "out.####.exr")
    assert list(images.times) == list(restir.read("out.####.exr").times) == [1, 1.25, 1.5]
    assert images[1:].times is None
    assert np.array_equal(restir.read("out.####.exr"), images)
    (tmp_path / "out.0001.exr").unlink()
    with pytest.raises(restir.InputError, match=r"out\.0001\.exr"):
        restir.read("out.####.exr")


def test_rendering_releases_the_gil_and_stops_on_ctrl_c(room, tmp_path):
    # The timer's thread can only send the signal if the GIL is free.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        restir.render(room, time=60, output=tmp_path / "out.exr")
    checkpoint, image = sorted(tmp_path.iterdir())
    assert (checkpoint.suffix, image.name) == (".checkpoint", "out.partial.exr")


@pytest.mark.parametrize(
    "prepare", [np.asarray, np.asfortranarray, lambda a: a.astype(np.float32), lambda a: a[..., 0]]
)
def test_arrays_read_back_as_numpy_saves_them(tmp_path, prepare):
    array = prepare(np.random.default_rng(0).random((4, 5, 3)))
    np.save(tmp_path / "a.npy", array)
    assert np.array_equal(restir.read(tmp_path / "a.npy"), array.astype(np.float32))
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-1])
    with pytest.raises(restir.InputError, match="ends within its data"):
        restir.read(tmp_path / "a.npy")


def test_metrics_take_a_mask():
    reference, image = np.ones((2, 3, 3)), np.ones((2, 3, 3))
    image[0, 2] = 3
    assert restir.metrics(image, reference)["mse"] == pytest.approx(4 / 6)
    assert restir.metrics(image, reference, mask=[[0, 1, 1], [0, 0, 0]])["mse"] == pytest.approx(2)
    with pytest.raises(restir.InputError, match="mask"):
        restir.metrics(image, reference, mask=np.ones((3, 2)))


def test_a_material_whose_name_is_not_utf8_can_be_listed_and_edited(tmp_path):
    (tmp_path / "a.obj").write_bytes(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl gr\xfcn\nf 1 2 3\n")
    scene = restir.load(tmp_path / "a.obj")
    [name] = scene.materials
    assert [name] == scene.info["material_names"]
    scene.materials[name]["color"] = 0.25
    assert list(scene.materials[0]["color"]) == [0.25] * 3
