"""Rendered references on disk: one self-contained file each, named by a hash of all that affects the image."""

import hashlib
import io
import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
import numpy as np
from numpy.typing import NDArray

from .._jobs import tell

FORMAT = 1
# The keys of a resolved job that leave the converged image as it is. The scored time stands in for the last three.
IRRELEVANT = {"seed", "spp", "time", "history", "device", "aov", "display", "start", "frames", "fps"}


@dataclass(frozen=True)
class Halves:
    """Two independent means of `frames` frames each: 2 x height x width x 3."""

    means: NDArray[np.float64]
    frames: int


def reference_folder() -> Path:
    if own := os.environ.get("RESTIR_CACHE"):
        return Path(own) / "references"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "restir" / "references"


def describe_inputs(job: _restir.Job, scene: _restir.Scene) -> dict[str, Any]:
    """All that affects the job's converged image but the scene time. Files count by their contents, not their paths."""
    inputs = {key: value for key, value in json.loads(job.resolved(scene, False)).items() if key not in IRRELEVANT}
    if isinstance(inputs["scene"], str):
        del inputs["scene"]
    inputs["files"] = []
    for file in scene.files:
        with file.open("rb") as stream:
            inputs["files"].append(hashlib.file_digest(stream, "sha256").hexdigest())
    return inputs | {"transport_version": _restir.transport_version, "format": FORMAT}


def entry_path(inputs: dict[str, Any], time: float) -> Path:
    key = hashlib.sha256(json.dumps([inputs, time], sort_keys=True).encode()).hexdigest()
    return reference_folder() / f"{key[:32]}.npz"


def load(path: Path, *, quiet: bool = False) -> Halves | None:
    """None if the entry is absent or unusable, in which case it is simply rendered again."""
    if not path.exists():
        return None
    try:
        with path.open("rb") as stream, np.load(stream) as entry:
            if entry["format"] == FORMAT and entry["key"] == path.stem:
                return Halves(entry["means"], int(entry["frames"]))
            cause = "it was made for something else"
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        cause = "it is damaged"
    if not quiet:
        tell([f"note: {path}: {cause}; rendering the reference again"])
    return None


def save(path: Path, halves: Halves) -> None:
    """Keeps whichever has more samples, since another process may be filling the same entry."""
    present = load(path, quiet=True)
    if present is None or present.frames < halves.frames:
        contents = io.BytesIO()
        np.savez(contents, format=FORMAT, key=path.stem, means=halves.means, frames=halves.frames)
        _restir.write_atomically(path, contents.getvalue())
