"""Checkpoints, signals and batches."""

import json
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

import restir
from validation.path_room import path_room

LEARNT = {"guiding": True, "cache.roulette": True, "cache.splitting": True, "mutations": 1, "caustics": "photons"}
GRID = {"grid.resolution": 4, "grid.slots": 32, "grid.history": 4}
BINS = {"histogram.start": 5, "histogram.end": 9, "histogram.bins": 3, "walks": 2}
WARM = {"history": 12, "frames": 12, "spp": 3, "start": 0.7}
JOBS = {
    "path": {"spp": 200, "settings": {"light_sampler": "grid", **GRID}},
    "restir_di": WARM | {"settings": GRID | {"audit": True}, "aov": ["variance", "motion"], "denoise": "temporal"},
    "restir_gi": WARM | {"settings": {"preset": "ouyang2021"}},
    "restir_pt": WARM | {"settings": LEARNT | {"specular_light": "on"}, "aov": ["confidence"], "upscale": 2},
    "tof_restir": WARM | {"settings": BINS},
}


@pytest.fixture
def start(program, tmp_path):
    """Starts a render that checkpoints as often as it may, and returns once it has written a new checkpoint."""

    def stamps():
        return {(file, file.stat().st_mtime_ns) for file in tmp_path.glob("*.checkpoint")}

    def run(*arguments):
        before = stamps()
        command = [program, "render", *map(str, arguments), "--checkpoint", "1e-9"]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        while process.poll() is None:
            try:
                if stamps() - before:
                    break
            except FileNotFoundError:  # It has just finished.
                pass
            time.sleep(0.001)
        return process

    return run


def stop(process, number=signal.SIGKILL):
    process.send_signal(number)
    return process.communicate()[1]


@pytest.fixture
def stopped(start, save, room):
    """A job that has left a checkpoint, and is far from done."""
    save("room.json", room)
    job = save("job.json", {"scene": "room.json", "time": 3, "output": "out.exr"})
    stop(start(job))
    return job


@pytest.mark.parametrize("integrator", JOBS)
def test_a_render_that_is_killed_again_and_again_ends_with_the_same_bits(cli, start, save, tmp_path, integrator):
    job = save("job.json", {"scene": path_room(moving=True), "integrator": integrator, **JOBS[integrator]})
    cli("render", job, "-o", "whole.exr")
    # Each run gets a little further, so the kills fall in the history, inside images and between them.
    said = ""
    for turn in range(12):
        process = start(job, "-o", "pieces.exr")
        time.sleep(0.002 * turn**2)
        said += stop(process, signal.SIGTERM if turn % 2 else signal.SIGKILL)
        if process.returncode == 0:
            break
    else:
        said += cli("render", job, "-o", "pieces.exr").stderr
    assert "resuming" in said
    assert "anew" not in said
    whole, pieces = (sorted(tmp_path.glob(f"{name}*")) for name in ("whole", "pieces"))
    assert len(whole) == JOBS[integrator].get("frames", 1)
    assert [file.read_bytes() for file in pieces] == [file.read_bytes() for file in whole]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_image_so_far_beside_the_last_whole_one(start, save, room, tmp_path, number):
    (tmp_path / "out.exr").write_text("last night's")
    process = start(save("room.json", room), "--time", 1e6, "-o", "out.exr", "-o", "out.png")
    said = stop(process, number)
    assert process.returncode == 1
    assert "out.partial.exr: partial" in said
    assert (tmp_path / "out.exr").read_text() == "last night's"
    assert b"restir:partial" in (tmp_path / "out.partial.exr").read_bytes()
    assert restir.read(tmp_path / "out.partial.png").mean() > 0


def test_a_time_budget_goes_on_with_what_is_left(cli, start, save, room, tmp_path):
    arguments = [save("room.json", room), "--time", 2, "--stats", "s.json"]
    process = start(*arguments)
    time.sleep(1)
    done = int(stop(process, signal.SIGTERM).partition("partial, ")[2].split()[0])
    assert "resuming" in cli("render", *arguments).stderr
    assert json.loads((tmp_path / "s.json").read_text())["frames"] > done
    assert sorted(file.name for file in tmp_path.iterdir()) == ["room.exr", "room.json", "s.json"]


def test_other_settings_leave_a_checkpoint_alone(cli, stopped, tmp_path):
    [checkpoint] = tmp_path.glob("*.checkpoint")
    before = checkpoint.read_bytes()
    assert "note" not in cli("render", stopped, "--spp", 1).stderr
    assert checkpoint.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("room.json", lambda data: data.replace(b"0.6", b"0.7"), "the scene's files have changed"),
        ("*.checkpoint", lambda data: data[: len(data) // 2], "it is damaged"),
        ("*.checkpoint", lambda _data: b"", "it is damaged"),
        ("*.checkpoint", lambda data: data[:-40] + bytes([data[-40] ^ 1]) + data[-39:], "it is damaged"),
        ("*.checkpoint", lambda data: data.replace(b'"format":1', b'"format":2'), "it has another format"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_not_used(start, stopped, tmp_path, name, change, cause):
    [file] = tmp_path.glob(name)
    file.write_bytes(change(file.read_bytes()))
    assert f"{cause}; starting anew" in stop(start(stopped))


def test_a_sequence_starts_anew_if_its_images_are_gone(start, save, room, tmp_path):
    arguments = [save("room.json", room), "--frames", 10_000, "--spp", 1]
    stop(start(*arguments))
    (tmp_path / "room.0000.exr").unlink()
    assert "starting anew" in stop(start(*arguments))
    assert (tmp_path / "room.0000.exr").exists()


def test_a_disk_without_room_gives_a_message_and_spoils_nothing(program, save, room, tmp_path):
    (tmp_path / "out.npy").write_text("last night's")
    done = subprocess.run(
        [program, "render", save("room.json", room), "-o", "out.npy", "--spp", "99", "--checkpoint", "1e-9"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert done.returncode == 1
    assert "warning: no checkpoint" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("restir: out.npy: cannot write")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out.npy", "room.json"]
    assert (tmp_path / "out.npy").read_text() == "last night's"


def test_a_batch_goes_on_past_jobs_that_fail(cli, save, room, tmp_path):
    save("room.json", room)
    (tmp_path / "torn.obj").write_text("v 0 0 0\nf 1 2 3\n")
    unreachable = {"integrator": "tof_path", "settings": {"gate.center": 0.1, "gate.width": 0.01}}
    jobs = [{"seed": 1}, {"scene": "torn.obj"}, unreachable, {"seed": 2, "camera": {"fov": 20}}, {"seed": 3}]
    files = [save(f"{i}.json", {"scene": "room.json", **job}) for i, job in enumerate(jobs)]
    lines = cli("render", *files, status=2).stderr.splitlines()
    assert "1.json is left out" in lines[0]
    assert lines[-3] == "restir: 3 of 5 jobs done"
    assert "torn.obj:2" in lines[-2]
    assert "no path can reach" in lines[-1]
    for number in (0, 3, 4):
        assert np.array_equal(restir.read(tmp_path / f"{number}.exr"), restir.render(files[number]))


def test_a_batch_names_every_bad_job_before_it_renders(cli, save, room, tmp_path):
    save("room.json", room)
    jobs = [{}, {"settings": {"techniqes": "bsdf"}}, {"aov": "dept"}, {"scene": "gone.obj"}]
    files = [save(f"{i}.json", {"scene": "room.json", **job}).name for i, job in enumerate(jobs)]
    lines = cli("render", *files, status=2).stderr.splitlines()
    assert [line.split(": ")[1] for line in lines] == files[1:]
    assert not list(tmp_path.glob("*.exr"))


def test_a_batch_reads_a_shared_scene_once(start, save, room, tmp_path):
    scene = save("room.json", room)
    expected = restir.render(scene, seed=2)
    slow, quick = ({"scene": "room.json", **keys} for keys in ({"time": 1}, {"seed": 2}))
    process = start(save("slow.json", slow), save("quick.json", quick))
    scene.write_text("{")
    assert "2 of 2 jobs done" in process.communicate()[1]
    assert np.array_equal(restir.read(tmp_path / "quick.exr"), expected)


def test_no_job_of_a_batch_may_overwrite_what_another_reads(cli, save, room, tmp_path):
    restir.write(tmp_path / "sky.exr", np.ones((2, 4, 3)))
    reader = save("reader.json", room | {"lights": [{"type": "environment", "file": "sky.exr"}]})
    assert "would overwrite an input" in cli("render", save("sky.json", room), reader, status=2).stderr
    assert restir.read(tmp_path / "sky.exr").shape == (2, 4, 3)


def test_a_signal_ends_the_whole_batch(start, save, room):
    save("room.json", room)
    process = start(*(save(f"{i}.json", {"scene": "room.json", "time": 1e6}) for i in range(2)))
    assert stop(process, signal.SIGTERM).splitlines()[-1] == "restir: 0 of 2 jobs done, 2 interrupted"
    assert process.returncode == 1


def test_a_batch_that_was_killed_skips_what_it_had_done(cli, program, save, room, tmp_path):
    save("room.json", room)
    jobs = [save(f"{name}.json", {"scene": "room.json", "spp": 2}) for name in ("kept", "spoilt", "edited")]
    jobs.append(save("long.json", {"scene": "room.json", "time": 1e6}))
    with subprocess.Popen([program, "render", *jobs], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob("edited.*.checkpoint")):
            assert process.poll() is None
            time.sleep(0.001)
        process.kill()
    before = {name: (tmp_path / f"{name}.exr").stat().st_ino for name in ("kept", "edited")}
    whole = (tmp_path / "spoilt.exr").read_bytes()
    (tmp_path / "spoilt.exr").write_bytes(whole[:100])
    for name in ("edited", "long"):
        save(f"{name}.json", {"scene": "room.json", "spp": 3})

    assert cli("render", *jobs).stderr.count("done already") == 1
    assert [(tmp_path / f"{name}.exr").stat().st_ino == node for name, node in before.items()] == [True, False]
    assert (tmp_path / "spoilt.exr").read_bytes() == whole
    assert not list(tmp_path.glob("kept.*.checkpoint"))
