"""`restir render`, as a user runs it."""

import json
import os
import pty
import subprocess

import _restir
import numpy as np
import pytest

import restir


@pytest.fixture(autouse=True)
def room_file(save, room):
    return save("room.json", room)


def test_every_format_holds_the_same_image(cli, tmp_path):
    outputs = [word for kind in ("exr", "npy", "png", "jpg") for word in ("-o", f"a.{kind}")]
    cli("render", "room.json", *outputs, "--exposure", "-.5")
    image = np.load(tmp_path / "a.npy")
    assert (image.shape, image.dtype) == ((16, 24, 3), np.float32)
    assert image[8, 12, 0] > 3 * image[8, 12, 1] > 0
    assert np.array_equal(restir.read(tmp_path / "a.exr"), image)
    assert np.array_equal(restir.render(tmp_path / "room.json"), image)
    shown = restir.display(image, exposure=-0.5)
    assert np.abs(restir.read(tmp_path / "a.png") - shown).max() <= 0.51 / 255
    assert np.abs(restir.read(tmp_path / "a.jpg") - shown).mean() < 0.02


def test_bytes_depend_on_neither_threads_nor_the_clock(cli, tmp_path):
    cli("render", "room.json", "-o", "a.exr", "-o", "a.png", "-o", "a.jpg", "--threads", 1)
    cli("render", "room.json", "-o", "b.exr", "-o", "b.png", "-o", "b.jpg", "--threads", 2, "--spp", 2)
    cli("render", "room.json", "-o", "c.npy", "--time", 1.1)  # Dates in files count whole seconds.
    cli("render", "room.json", "-o", "a.exr", "-o", "a.png", "-o", "a.jpg", "--threads", 1)
    for kind in ("exr", "png", "jpg"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()


def test_flags_override_a_job_whose_paths_are_its_own(cli, save, tmp_path):
    job = {"scene": "../room.json", "time": 1000, "size": [8, 8], "output": "out.npy", "stats": "stats.json", "seed": 3}
    cli("render", save("my jobs/é.json", job), "--spp", 3, "--size", "6x4", "--integrator", "ris")
    stats = json.loads((tmp_path / "my jobs/stats.json").read_text())
    assert np.load(tmp_path / "my jobs/out.npy").shape == (4, 6, 3)
    assert (stats["frames"], stats["non_finite"], stats["biased"]) == (3, 0, False)
    assert (stats["job"]["seed"], stats["job"]["integrator"]) == (3, "ris")
    assert min(stats[key] for key in ("render_seconds", "load_seconds", "rays", "peak_bytes")) > 0
    assert stats["passes"] and "counters" in stats


def test_the_job_in_an_exr_renders_it_again(cli, save, tmp_path):
    job = {"scene": "room.json", "camera": {"fov": 50}, "lights": [{"type": "point", "position": [0, 3, 0]}]}
    cli("render", save("job.json", job), "--integrator", "restir_di", "--history", 2, "--seed", 9)
    cli("render", save("again.json", json.loads(_restir.read_job_header(tmp_path / "job.exr"))))
    assert (tmp_path / "again.exr").read_bytes() == (tmp_path / "job.exr").read_bytes()


def test_aovs_are_layers(cli, tmp_path):
    cli("render", "room.json", *(f"--aov={name}" for name in ("depth", "normal", "albedo", "motion", "material")))
    file = tmp_path / "room.exr"
    assert np.array_equal(restir.read(file), restir.render(tmp_path / "room.json"))
    assert restir.read(file, "depth").shape == (16, 24)
    np.testing.assert_allclose(restir.read(file, "motion"), np.zeros((16, 24, 2)), atol=1e-3)
    np.testing.assert_allclose(restir.read(file, "normal")[-1, 0], [0, 1, 0], atol=1e-5)
    np.testing.assert_allclose(restir.read(file, "albedo")[7, 12], [0.8, 0.1, 0.1], atol=1e-5)
    names = restir.load(tmp_path / "room.json").info["material_names"]
    assert names[int(restir.read(file, "material")[7, 12])] == "red"


def test_a_sequence_follows_scene_time(cli, save, tmp_path):
    light = {"type": "point", "position": [0, 3, 2], "intensity": {"keys": [[0, 0], [4, 40]]}}
    job = save("job.json", {"scene": "room.json", "keep_lights": False, "lights": [light], "filter": "center"})
    cli(
        "render", job, "-o", "out.exr", "--frames", 3, "--fps", 2, "--start", 1, "--max-bounces", 1, "--stats", "s.json"
    )
    means = restir.read(tmp_path / "out.####.exr").mean(axis=(1, 2, 3))
    np.testing.assert_allclose(means / means[0], [1, 1.5, 2], rtol=1e-4)
    stats = json.loads((tmp_path / "s.json").read_text())
    assert [(one["scene_time"], one["frames"]) for one in stats["images"]] == [(1, 2), (1.5, 2), (2, 2)]
    assert (stats["frames"], stats["rays"]) == (6, sum(one["rays"] for one in stats["images"]))

    cli("render", job, "-o", "x.##.npy", "--frames", 2, "--stats", "s.##.json")
    assert json.loads((tmp_path / "s.01.json").read_text())["frames"] == 2


def test_history_picks_the_realtime_preset_and_is_not_counted(cli, tmp_path):
    def stats(*flags):
        cli("render", "room.json", "--integrator", "restir_di", "--stats", "s.json", *flags)
        return json.loads((tmp_path / "s.json").read_text())

    assert stats()["job"]["settings"]["preset"] == "offline"
    warm = stats("--history", 5)
    assert (warm["job"]["settings"]["preset"], warm["frames"], warm["history_frames"]) == ("realtime", 2, 5)
    assert stats("--history", 5, "--set", "preset=offline")["job"]["settings"]["preset"] == "offline"


def test_notes_are_printed_and_recorded_even_when_quiet(cli, save, room, tmp_path):
    del room["camera"]
    done = cli("render", save("bare.json", room), "--quiet", "--stats", "s.json")
    [note] = json.loads((tmp_path / "s.json").read_text())["notes"]
    assert (done.stdout, done.stderr) == ("", f"note: {note}\n")


def test_a_bar_is_drawn_only_on_a_terminal(cli, program, tmp_path):
    assert "\x1b" not in cli("render", "room.json", "--time", 0.3).stderr
    ours, theirs = pty.openpty()
    subprocess.run([program, "render", "room.json", "--time", "0.3"], cwd=tmp_path, stderr=theirs, check=True)
    assert "%  rendering\x1b[K" in os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.pbrt", "missing.pbrt"),
        ("broken.json", "broken.json:2: invalid JSON"),
        ("typo.json", "typo.json: unknown key 'sp'; did you mean 'spp'?"),
        ("study.json", "run `restir compare`"),
        ("room.json --integrator restir", "did you mean"),
        ("room.json --integrator restir_di --set spatial.neighbours=3", "did you mean 'spatial.neighbors'?"),
        ("room.json --set preset", "expected NAME=VALUE"),
        ("room.json --aov deph", "did you mean 'depth'?"),
        ("room.json --aov depth -o a.png", "layers of an .exr"),
        ("room.json --size 100000x4", "from 1 to 16384"),
        ("room.json --size 64", "expected WxH"),
        ("room.json --spp 4", "'spp' or 'time', not both"),
        ("room.json --device cuda:99", "cuda"),
        ("room.json --samples 4", "--samples"),
        ("room.json -o a.exr -o a.tiff", "must end in"),
        ("room.json -o a.exr -o nowhere/a.png", "nowhere/a.png: cannot write"),
        ("room.json -o a.exr --stats /dev/null", "not a regular file"),
        ("room.json --stats ./room.json", "would overwrite an input"),
        ("sky.json", "would overwrite an input"),
        ("room.json room.json", "would be written twice"),
        ("room.json missing.pbrt", "missing.pbrt"),
    ],
)
def test_bad_input_gives_one_line_before_any_rendering(cli, save, room, tmp_path, arguments, message):
    (tmp_path / "broken.json").write_text('{"objects":\n [}')
    save("typo.json", {"scene": "room.json", "sp": 4})
    save("study.json", {"scenes": [], "methods": []})
    save("sky.json", room | {"lights": [{"type": "environment", "file": "sky.exr"}]})
    restir.write(tmp_path / "sky.exr", np.ones((2, 4, 3)))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    # With this budget, a check that came after the rendering would never be reached.
    done = cli("render", *arguments.split(), "--time", 1e6, status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
