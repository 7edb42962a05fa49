"""`restir compare`: protocols, regions, results and the report."""

import csv
import json

import numpy as np
import PIL.Image
import pytest

import restir
from restir.studies.protocols import FrameCost
from restir.studies.study import read_study

METHODS = [{"name": "Direct", "integrator": "direct"}, {"name": "ReSTIR", "integrator": "restir_di"}]


def test_a_study_writes_results_and_a_report_that_can_be_redrawn(cli, save, study, tmp_path):
    done = cli("compare", save("study.json", study | {"baseline": "ReSTIR"}), "-o", "my report", "--threads", 1)
    assert "ReSTIR" in done.stdout and "direct light only" in done.stderr
    folder = tmp_path / "my report"
    results = restir.load_results(folder)
    assert (results.data["threads"], results.data["scenes"][0]["job"]["max_bounces"]) == (1, 1)
    assert [(row["scene"], row["method"]) for row in results.rows] == [("Room", "Direct"), ("Room", "ReSTIR")]
    direct, baseline = results.rows
    runs = [run for run in results.runs if run["method"] == "Direct"]
    assert [run["seed"] for run in runs] == [1, 2]
    for key in ("seconds", "frames", "mse", "corrected_mse", "display_mse", "relmse", "nmse", "mape", "flip"):
        assert direct[key] == pytest.approx((runs[0][key] + runs[1][key]) / 2)
    assert direct["ratios"]["mse"] == pytest.approx(baseline["mse"] / direct["mse"])
    assert direct["standard_errors"]["mse"] == pytest.approx(abs(runs[0]["mse"] - runs[1]["mse"]) / 2)

    # A run is the render that its seed and frames describe, and its scores are those of `diff`.
    image = restir.render(
        study["scenes"][0]["scene"], integrator="direct", seed=1, max_bounces=1, spp=runs[0]["frames"]
    )
    assert np.array_equal(results.image("Room", "Direct"), image)
    assert restir.metrics(image, results.image("Room")).items() <= runs[0].items()
    noise = results.data["scenes"][0]["reference"]["noise"]["all"]
    assert runs[0]["corrected_mse"] == pytest.approx(runs[0]["mse"] - noise["mse"], rel=1e-3, abs=1e-4 * noise["mse"])

    page = (folder / "report.html").read_text()
    assert page.count('src="data:') == page.count("src=") > 5
    (folder / "report.html").unlink()
    cli("report", folder)
    assert (folder / "report.html").read_text() == page


def test_realtime_scores_each_frame_of_a_moving_scene_at_its_instant(study, room):
    del room["objects"][2]  # One point light leaves no noise, so any error is a wrong instant.
    light = {"type": "point", "name": "lamp", "position": {"keys": [[0, [-3, 2, 1]], [2, [3, 2, 1]]]}}
    camera = {"position": {"keys": [[0, [-1, 2, 4]], [2, [1, 2, 4]]]}}
    moving = {"lights": [light], "camera": camera, "start": 1, "fps": 4, "filter": "center"}
    study["scenes"][0] |= moving | {"frames": 2}
    results = restir.compare(study | {"protocol": {"type": "realtime", "history": 3}})
    runs = [run for run in results.runs if run["method"] == "Direct"]
    assert [(run["seed"], run["frame"]) for run in runs] == [(1, 0), (1, 1), (2, 0), (2, 1)]
    assert len({run["frames"] for run in runs}) == 1
    assert max(run["nmse"] for run in runs) < 1e-10
    assert results.row("Room", "ReSTIR")["settings"]["preset"] == "realtime"
    expected = restir.render(room, **moving | {"start": 1.25}, max_bounces=1)
    np.testing.assert_allclose(results.image("Room"), expected, rtol=1e-4, atol=1e-7)


def test_a_method_that_misses_its_budget_is_marked(study, tmp_path):
    results = restir.compare(study | {"protocol": {"type": "realtime", "history": 1, "seconds": 1e-12}}, tmp_path)
    assert [(row["frames"], row["off_budget"]) for row in results.rows] == [(1, True), (1, True)]
    assert "off budget" in str(results) and "% of budget" in (tmp_path / "report.html").read_text()


def test_methods_take_turns_and_history_is_reported_apart(study):
    results = restir.compare(study | {"protocol": {"type": "realtime", "history": 2, "spp": 3}, "seeds": 3})
    order = [(run["seed"], run["method"]) for run in sorted(results.runs, key=lambda run: run["started"])]
    assert order == [(1, "Direct"), (1, "ReSTIR"), (2, "ReSTIR"), (2, "Direct"), (3, "Direct"), (3, "ReSTIR")]
    assert results.data["protocol"]["history_charged"] is False
    for row in results.rows:
        assert row["frames"] == 3 and row["history_seconds"] > 0 and not row["off_budget"]
        assert [point["frames"] for point in row["convergence"]] == [3, 6, 12, 24]


def test_a_sweep_makes_a_method_of_each_combination(study, tmp_path):
    sweep = {"name": "RIS", "integrator": "ris", "sweep": {"candidates.local": [1, 16], "upscale": [1, 2]}}
    results = restir.compare(study | {"methods": [sweep], "protocol": {"type": "offline", "spp": 2}}, tmp_path)
    found = [(row["settings"]["candidates.local"], row["upscale"], row["biased"]) for row in results.rows]
    assert found == [(1, 1, False), (1, 2, True), (16, 1, False), (16, 2, True)]
    assert results.rows[2]["method"] == "RIS (candidates.local=16, upscale=1)"
    assert list(results.to_pandas()["candidates.local"]) == [1, 1, 16, 16]
    assert (tmp_path / "figures/scene0-sweep0.pdf").is_file()


def test_images_of_another_renderer_join_with_their_stated_time(study, room, save, tmp_path):
    images = [restir.render(room, max_bounces=1, seed=seed, spp=4) for seed in (11, 12, 13)]
    for number, image in enumerate(images):
        np.save(tmp_path / f"peer{number}.npy", image)
    peer = {"name": "Peer", "images": [f"peer{number}.npy" for number in range(3)], "seconds": 7}
    results = restir.compare(save("study.json", study | {"methods": [*METHODS, peer]}), tmp_path / "out")
    row = results.row("Room", "Peer")
    assert (row["seconds"], row["seeds"], row["external"], row["off_budget"]) == (7, 3, True, True)
    errors = [restir.metrics(image, results.image("Room"))["mse"] for image in images]
    assert (row["mse"], row["mse_time"]) == pytest.approx((np.mean(errors), 7 * np.mean(errors)))
    assert "as stated" in (tmp_path / "out/report.html").read_text()

    restir.render(room, max_bounces=2, output=tmp_path / "deeper.exr")
    with pytest.raises(restir.InputError, match="max_bounces 2"):
        restir.compare(save("study.json", study | {"methods": [*METHODS, peer | {"images": "deeper.exr"}]}))


def test_a_profile_needs_no_reference(study, tmp_path):
    del study["reference"]
    methods = [
        {"name": "One kernel", "integrator": "restir_di"},
        {"name": "The same", "integrator": "restir_di"},
        {"name": "No reuse", "integrator": "ris"},
    ]
    results = restir.compare(
        study | {"methods": methods, "protocol": {"type": "profile", "history": 2}}, tmp_path / "a"
    )
    first, same, other = results.rows
    assert first["reuse_seconds"] == pytest.approx(sum(first["passes"][n] for n in ("temporal", "spatial", "sweeps")))
    assert same["l1_difference"] == 0 and other["l1_difference"] > 0.01 and other["reuse_seconds"] == 0
    assert not (tmp_path / "cache").exists() and "L1" in (tmp_path / "a/report.html").read_text()
    assert restir.load_results(tmp_path / "a").rows == results.rows


@pytest.mark.parametrize(
    "sensor", [{"gate.center": 8, "gate.width": 2}, {"histogram": {"start": 4, "end": 14, "bins": 5}}]
)
def test_time_of_flight_goes_through_a_study(study, room, tmp_path, sensor):
    study["scenes"][0]["settings"] = sensor
    study |= {"methods": [{"integrator": "tof_path"}], "protocol": {"type": "offline", "spp": 2}, "metric": "nmse"}
    restir.compare(study, tmp_path / "out")
    results = restir.load_results(tmp_path / "out")
    image = restir.render(room, integrator="tof_path", settings=sensor, spp=2, seed=1)
    assert image.any() and np.array_equal(results.image("Room", "tof_path"), image)
    assert restir.metrics(image, results.image("Room")).items() <= results.runs[0].items()
    if "histogram" in sensor:
        assert list(image.bin_edges) == list(results.image("Room").bin_edges) == [4, 6, 8, 10, 12, 14]
        assert "Light in flight" in (tmp_path / "out/report.html").read_text()
        assert PIL.Image.open(tmp_path / "out/figures/scene0-flight.gif").n_frames == 5
        shown = restir.read(tmp_path / "out/figures/scene0-method0.png")
        np.testing.assert_allclose(shown, restir.display(2 * image.sum(axis=2)), atol=0.501 / 255)

    other = {"name": "Other", "integrator": "tof_path", "settings": {"direct_term": False}}
    with pytest.raises(restir.InputError, match="direct_term False"):
        restir.compare(study | {"methods": [*study["methods"], other]})


def test_cheaper_methods_get_the_nearest_number_of_frames():
    assert [FrameCost(3, 2).frames_in(seconds) for seconds in (1, 3, 3.9, 4.1, 23)] == [1, 1, 1, 2, 11]


def test_regions_by_rectangle_mask_and_material(study, save, tmp_path):
    rectangle = np.zeros((16, 24), bool)
    rectangle[2:7, 4:14] = True
    restir.write(tmp_path / "mask.png", 10 * np.dstack([~rectangle] * 3))
    regions = {"box": {"rectangle": [4, 2, 10, 5]}, "rest": {"mask": "mask.png"}, "ball": {"materials": ["red"]}}
    study["scenes"][0]["regions"] = regions
    results = restir.compare(save("study.json", study | {"seeds": 1}))
    renderer = restir.Renderer(restir.load(study["scenes"][0]["scene"]))
    renderer.step()
    ball = renderer.aov("albedo")[..., 0] > 0.7
    for name, mask in {"box": rectangle, "rest": ~rectangle, "ball": ball}.items():
        expected = restir.metrics(results.image("Room", "Direct"), results.image("Room"), mask=mask)
        assert expected.items() <= results.row("Room", "Direct")["regions"][name].items()
    assert len(results.runs) == 2 * 4


def test_names_stay_text(study, tmp_path):
    name = '=HYPERLINK("x"), <script>alert(1)</script> ../é'
    study["scenes"][0] |= {"name": name, "regions": [{"name": name, "rectangle": [0, 0, 4, 4]}]}
    restir.compare(study | {"title": name, "methods": [{"name": name, "integrator": "direct"}]}, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>alert" not in page and "&lt;script&gt;" in page
    with (tmp_path / "out/results.csv").open(newline="") as file:
        assert list(csv.reader(file))[2][:3] == [f"'{name}"] * 3
    assert json.loads((tmp_path / "out/results.json").read_text())["rows"][0]["method"] == name


@pytest.mark.parametrize(
    ("change", "scene_change", "message"),
    [
        ({"seed": 3}, {}, "unknown key 'seed'; did you mean 'seeds'?"),
        ({"baseline": "Direkt"}, {}, "did you mean 'Direct'?"),
        ({"methods": [*METHODS, {"integrator": "path"}]}, {}, "cannot be compared"),
        ({"methods": METHODS * 2}, {}, "used twice"),
        ({"methods": [{"integrator": "ris", "settings": {"nothing": 1}}]}, {}, "study.json: methods[0]: "),
        ({"protocol": {"type": "offline"}}, {}, "'seconds' is missing"),
        ({"protocol": {"type": "offline", "seconds": 1, "spp": 1}}, {}, "not both"),
        ({"protocol": {"type": "profile"}}, {}, "has no reference"),
        ({"methods": [{"integrator": "ris", "sweep": {"candidates.local": [1, -1]}}]}, {}, "methods[0]: "),
        ({"methods": [{"integrator": "ris", "sweep": {"candidates.local": []}}]}, {}, "a list of values"),
        ({"methods": [*METHODS, {"name": "X", "images": {"Room": "a.exr"}, "seconds": 1}]}, {}, "a.exr: no such"),
        ({"figure": {"insets": [[20, 0, 5, 5]]}}, {}, "from 1 to 4"),
        ({"figure": {"widht": 3}}, {}, "did you mean 'width'?"),
        ({"device": "cuda:99"}, {}, "cuda"),
        ({}, {"max_bounces": 2}, "cannot be compared"),
        ({}, {"time": 2}, "scenes[1].time: the study's 'protocol' sets the budget"),
        ({}, {"scene": "missing.pbrt"}, "missing.pbrt"),
        ({}, {"regions": {"a": {"rectangle": [20, 0, 5, 5]}}}, "from 1 to 4"),
        ({}, {"regions": {"a": {"materials": ["rad"]}}}, "did you mean 'red'?"),
        ({}, {"regions": {"a": {"materials": ["red"]}}, "camera": {"target": [9, 2, 4]}}, "holds no pixel"),
    ],
)
def test_a_bad_study_is_refused_before_any_rendering(cli, save, study, tmp_path, change, scene_change, message):
    study["scenes"].append(study["scenes"][0] | {"name": "Second"} | scene_change)
    study["reference"]["spp"] = 10**9
    error = cli("compare", save("study.json", study | change), "-o", "out", status=2).stderr
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_report_never_replaces_an_input_or_a_file(save, study, tmp_path):
    file = save("results.json", study)
    with pytest.raises(restir.InputError, match="would overwrite an input"):
        restir.compare(file, tmp_path)
    with pytest.raises(restir.InputError, match="not a folder"):
        restir.compare(file, file)


@pytest.mark.parametrize("name", ["quickstart", "cave-ladder", "ajar", "staircase2"])
def test_the_bundled_studies_are_valid(name, request):
    if "RESTIR_SCENES" in restir.example(name).read_text():
        request.getfixturevalue("public_scenes")
    assert read_study(name, {}).scenes[0].methods
