"""Fixtures for every Python test. scripts/test puts the build's python/ folder on PYTHONPATH."""

import os
import subprocess
from pathlib import Path

import _restir
import pytest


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
