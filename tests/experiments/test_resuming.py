"""A study's folder keeps its runs, and never shows one that is out of date."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import _restir
import pytest

import restir
from restir.studies.workbench import Workbench


@pytest.fixture
def rendered(study, tmp_path, monkeypatch):
    """Runs the study with some keys changed, and returns the methods and seeds that it had to render."""
    original = Workbench.run
    monkeypatch.setattr("restir.studies.run.write_report", lambda *_: None)

    def compare(interrupt_after=None, options=None, **changes):
        done = []

        def run(workbench, scene, method, seed, budget):
            if len(done) == interrupt_after:
                raise KeyboardInterrupt
            done.append((method, seed))
            return original(workbench, scene, method, seed, budget)

        monkeypatch.setattr(Workbench, "run", run)
        restir.compare(study | changes, tmp_path / "out", **(options or {}))
        return sorted(done)

    return compare


def test_an_interrupted_study_resumes(rendered, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        rendered(interrupt_after=3)
    assert rendered() == [("Direct", 2)]
    first = restir.load_results(tmp_path / "out")
    assert rendered() == []
    again = restir.load_results(tmp_path / "out")
    assert [(row["seconds"], row["mse"]) for row in again.rows] == [(row["seconds"], row["mse"]) for row in first.rows]
    assert [row["reused_runs"] for row in first.rows] == [1, 2]

    damaged = next((tmp_path / "out/runs").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-200])
    assert len(rendered()) == 1
    assert len(rendered(options={"fresh": True})) == 4


@pytest.mark.parametrize("protocol", [{"type": "offline", "seconds": 0.005}, {"type": "realtime", "seconds": 0.002}])
def test_adding_a_method_or_a_seed_renders_only_that(rendered, study, protocol):
    study["protocol"] = protocol
    rendered()
    study["methods"].insert(0, {"name": "RIS", "integrator": "ris"})
    assert rendered() == [("RIS", 1), ("RIS", 2)]
    study["methods"][0]["name"] = "Renamed"
    assert rendered(display={"exposure": 1}, reference={"spp": 32}) == []
    assert rendered(seeds=3) == [("Direct", 3), ("ReSTIR", 3), ("Renamed", 3)]


def test_whatever_changes_a_run_renders_it_again(rendered, study, room, save):
    study["scenes"][0]["scene"] = str(save("room.json", room))
    study["seeds"] = 1
    rendered(threads=1)
    assert len(rendered(threads=2)) == 2
    study["threads"] = 2
    study["methods"][1]["settings"] = {"spatial.neighbors": 1}
    assert rendered() == [("ReSTIR", 1)]
    assert len(rendered(protocol={"type": "offline", "seconds": 0.002})) == 2
    room["materials"]["red"]["color"] = 0.3
    save("room.json", room)
    assert len(rendered()) == 2


def test_another_build_shows_no_old_run(study, save, tmp_path):
    restir.compare(save("study.json", study), tmp_path / "out")
    before = restir.load_results(tmp_path / "out").data
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, check=False)
    assert (before["commit"] or "")[:12] == head.stdout.decode()[:12]

    (tmp_path / "edited").mkdir()
    with Path(shutil.copy(_restir.__file__, tmp_path / "edited")).open("ab") as extension:
        extension.write(b"an edit")
    variables = os.environ | {"PYTHONPATH": f"{tmp_path / 'edited'}:{os.environ['PYTHONPATH']}"}
    subprocess.run(
        [sys.executable, "-m", "restir", "compare", "study.json", "-o", "out"], cwd=tmp_path, env=variables, check=True
    )
    after = restir.load_results(tmp_path / "out")
    assert after.data["build"] != before["build"] and not any(row["reused_runs"] for row in after.rows)
    assert {file.name[:12] for file in (tmp_path / "out/runs").iterdir()} == {after.data["build"]}
