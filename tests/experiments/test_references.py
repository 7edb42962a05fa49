"""References: what names them in the cache, how they grow, and files in their place."""

import shutil
import subprocess

import numpy as np
import pytest

import restir


@pytest.fixture
def run(save, room, tmp_path):
    """Runs a minimal study, and returns the record and the image of its reference."""
    restir.write(tmp_path / "sky.exr", np.ones((2, 4, 3)))
    room["lights"].append({"type": "environment", "file": "sky.exr"})
    save("room.json", room)

    def compare(reference=None, **entry):
        study = {
            "scenes": [{"name": "Room", "scene": "room.json"} | entry],
            "methods": [{"integrator": "path"}],
            "protocol": {"type": "offline", "seconds": 0.001},
            "reference": reference or {"spp": 8},
            "seeds": 1,
        }
        results = restir.compare(save("study.json", study))
        return results.data["scenes"][0]["reference"], results.image("Room")

    return compare


def test_the_key_holds_all_that_affects_the_image_and_nothing_else(run, tmp_path, monkeypatch):
    def key(**entry):
        return run(**entry)[0]["cache_entry"]

    first = key()
    (tmp_path / "elsewhere").mkdir()
    for name in ("room.json", "sky.exr"):
        shutil.copy(tmp_path / name, tmp_path / "elsewhere")
    assert key(scene="elsewhere/room.json", display={"exposure": 1}, size=[24, 16], fps=60) == first

    changes = [{"size": [24, 15]}, {"max_bounces": 2}, {"filter": "tent"}, {"start": 1}, {"keep_lights": False}]
    changes += [{"camera": {"fov": 30}}, {"lights": [{"type": "distant", "direction": [0, -1, 0]}]}]
    keys = [first, *(key(**change) for change in changes)]
    restir.write(tmp_path / "sky.exr", np.full((2, 4, 3), 2))
    keys.append(key())
    monkeypatch.setattr("_restir.transport_version", -1)
    keys.append(key())
    assert len(set(keys)) == len(keys)


def test_an_inline_scene_is_named_by_itself_and_not_by_its_study(run, room):
    first = run(scene=room)[0]["cache_entry"]
    assert run(scene=room, display={"exposure": 1})[0]["cache_entry"] == first
    room["materials"]["red"]["color"] = 0.5
    assert run(scene=room)[0]["cache_entry"] != first


def test_an_extended_reference_equals_one_rendered_at_once(run, tmp_path):
    small = run({"spp": 8})[0]
    extended, image = run({"spp": 300})
    assert (small["spp"], extended["spp"], small["cache_entry"]) == (8, 300, extended["cache_entry"])
    assert 0 < extended["noise"]["all"]["mse"] < small["noise"]["all"]["mse"] / 10
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_allclose(run({"spp": 300})[1], image, rtol=1e-5)


def test_a_copied_entry_is_used_and_a_damaged_one_is_replaced(run, tmp_path, monkeypatch, capfd):
    record, image = run({"spp": 16})
    shutil.copytree(tmp_path / "cache", tmp_path / "other machine")
    monkeypatch.setenv("RESTIR_CACHE", str(tmp_path / "other machine"))
    assert run({"spp": 2})[0]["spp"] == 16

    entry = tmp_path / "other machine/references" / record["cache_entry"]
    entry.write_bytes(entry.read_bytes()[:1000])
    assert np.array_equal(run({"spp": 16})[1], image)
    assert capfd.readouterr().err.count("damaged") == 1


def test_another_build_keeps_a_reference_only_if_it_renders_the_same(run, tmp_path, monkeypatch, capfd):
    entry = tmp_path / "cache/references" / run({"spp": 16})[0]["cache_entry"]
    monkeypatch.setattr("restir.studies.cache.BUILD", "another")
    assert run({"spp": 2})[0]["spp"] == 16

    with np.load(entry) as stored:
        arrays = dict(stored)
    arrays["probe"][8:10, 10:12] *= 1.01  # as if one small object's BSDF had been edited
    np.savez(entry, **arrays)
    assert run({"spp": 2})[0]["spp"] == 2
    assert "renders it differently" in capfd.readouterr().err


def test_by_default_the_reference_grows_until_it_resolves_the_best_method(study, capfd):
    study |= {"protocol": {"type": "offline", "spp": 8}, "metric": "mse"}
    study["scenes"][0] |= {"filter": "center", "regions": {"ball": {"materials": ["red"]}}}
    study["methods"] = [{"integrator": "direct"}, {"integrator": "ris", "settings": {"candidates.local": 64}}]
    poor = {"settings": {"light_sampler": "uniform"}}

    fixed = restir.compare(study | {"reference": poor | {"spp": 4}})
    assert "mse" in fixed.rows[1]["unresolved"] and "too noisy" in str(fixed) and "^?" in fixed.latex()
    capped = restir.compare(study | {"reference": poor | {"max_spp": 8}})
    assert capped.data["scenes"][0]["reference"]["spp"] == 8 and "max_spp" in capfd.readouterr().err

    grown = restir.compare(study | {"reference": poor})
    reference = grown.data["scenes"][0]["reference"]
    assert reference["spp"] > 64 and reference["grown"]
    for row in grown.rows:
        for region, scores in {"all": row, **row["regions"]}.items():
            assert reference["noise"][region]["mse"] < scores["mse"] / 10 and "mse" not in scores["unresolved"]


def test_two_processes_may_fill_one_entry(program, study, save, tmp_path, monkeypatch):
    files = [save(f"{spp}.json", study | {"reference": {"spp": spp}}) for spp in (2048, 1024)]
    processes = [
        subprocess.Popen([program, "compare", file, "-o", file.stem, "--quiet"], cwd=tmp_path) for file in files
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(list((tmp_path / "cache/references").iterdir())) == 1
    shared = restir.compare(files[0]).image("Room")
    monkeypatch.setenv("RESTIR_CACHE", str(tmp_path / "another cache"))
    np.testing.assert_array_equal(shared, restir.compare(files[0]).image("Room"))


def test_a_file_serves_if_it_shows_the_same_thing(run, tmp_path):
    image = restir.render(tmp_path / "room.json", output=tmp_path / "reference.exr")
    record, used = run({"file": "reference.exr"})
    assert np.array_equal(used, image) and record["noise"] is None
    for change, message in [
        ({"size": [8, 8]}, "24x16"),
        ({"max_bounces": 2}, "max_bounces 3"),
        ({"filter": "tent"}, "box"),
        ({"camera": {"fov": 20}}, "camera"),
        ({"keep_lights": False}, "keep_lights"),
        (
            {"scene": str(restir.example("bias-room")), "size": [24, 16], "max_bounces": 3, "filter": "box"},
            "another scene",
        ),
    ]:
        with pytest.raises(restir.InputError, match=message):
            run({"file": "reference.exr"}, **change)


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"seed": 1}, "share noise"), ({"settings": {"techniques": "bsdf"}}, "biased"), ({"upscale": 2}, "biased")],
)
def test_a_file_that_would_skew_the_scores_is_refused(run, tmp_path, keys, message):
    restir.render(tmp_path / "room.json", output=tmp_path / "reference.exr", **keys)
    with pytest.raises(restir.InputError, match=message):
        run({"file": "reference.exr"})


def test_a_biased_reference_is_refused(run):
    with pytest.raises(restir.InputError, match="biased"):
        run({"spp": 8, "settings": {"techniques": "bsdf"}})
