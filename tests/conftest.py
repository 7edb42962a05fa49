"""Fixtures for every Python test. scripts/test puts the build's python/ folder on PYTHONPATH."""

import json
import os
import signal
import subprocess
from pathlib import Path

import _restir
import pytest

# A shell starts its background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """No test reads or fills the user's cache."""
    monkeypatch.setenv("RESTIR_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def program():
    return Path(_restir.__file__).parent.parent / "bin" / "restir"


@pytest.fixture
def cli(program, tmp_path):
    """Runs `restir` in the test's folder, and checks its exit status."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def public_scenes():
    if not os.environ.get("RESTIR_SCENES"):
        pytest.skip("RESTIR_SCENES is not set")
    return Path(os.environ["RESTIR_SCENES"]).absolute()


@pytest.fixture
def room():
    """A small native scene: a ball on a floor, under one point light and one area light."""
    return {
        "camera": {"position": [0, 2, 4], "target": [0, 0.3, 0], "fov": 35},
        "render": {"size": [24, 16], "max_bounces": 3, "spp": 2},
        "materials": {"floor": {"color": 0.6}, "red": {"color": [0.8, 0.1, 0.1]}},
        "objects": [
            {"type": "rectangle", "size": 40, "facing": [0, 1, 0], "material": "floor"},
            {"type": "sphere", "radius": 0.5, "position": [0, 0.5, 0], "material": "red"},
            {"type": "rectangle", "size": 2, "position": [-1, 4, 0], "facing": [0, -1, 0], "emission": 4},
        ],
        "lights": [{"type": "point", "name": "lamp", "position": [2, 3, 1], "intensity": [5, 4, 3]}],
    }


@pytest.fixture
def study(room):
    """Two methods of direct light in that room."""
    return {
        "scenes": [{"name": "Room", "scene": room}],
        "methods": [{"name": "Direct", "integrator": "direct"}, {"name": "ReSTIR", "integrator": "restir_di"}],
        "protocol": {"type": "offline", "seconds": 0.01},
        "reference": {"spp": 16},
        "seeds": 2,
    }


@pytest.fixture
def save(tmp_path):
    """Writes JSON to a file in the test's folder, and returns its path."""

    def write(name, data):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(data))
        return file

    return write
