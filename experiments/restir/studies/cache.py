"""Rendered references on disk: one self-contained file each, named by a hash of all that affects the image."""

import io
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
import numpy as np
from numpy.typing import NDArray

from .._build import BUILD, digest
from .._jobs import Image, tell

FORMAT = 2
# The keys of a resolved job that leave the converged image as it is. The scored time stands in for the last three.
IRRELEVANT = {"seed", "spp", "time", "history", "device", "aov", "display", "start", "frames", "fps"}
# Another processor may round a path across an edge.
PROBE_TOLERANCE, PROBE_OUTLIERS = 1e-3, 1e-3


@dataclass(frozen=True)
class Halves:
    """Two independent means of `frames` frames each, stacked."""

    means: NDArray[np.float64]
    frames: int


def reference_folder() -> Path:
    if own := os.environ.get("RESTIR_CACHE"):
        return Path(own) / "references"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "restir" / "references"


def describe_inputs(resolved: dict[str, Any], file_digests: list[str]) -> dict[str, Any]:
    """All that affects a job's converged image but the scene time. Files count by their contents, not their paths."""
    inputs = {key: value for key, value in resolved.items() if key not in IRRELEVANT}
    if isinstance(inputs["scene"], str):
        del inputs["scene"]
    return inputs | {"files": file_digests, "transport_version": _restir.transport_version, "format": FORMAT}


class Entry:
    """The reference of one instant.

    It outlives the build that rendered it, so it keeps a probe: a tiny image from the same integrator on the CPU. A
    build whose probe differs transports light differently, and renders the reference again.
    """

    def __init__(self, inputs: dict[str, Any], time: float, probe: Callable[[], Image]) -> None:
        self.path = reference_folder() / f"{digest([inputs, time])}.npz"
        self._probe = probe

    def load(self, *, quiet: bool = False) -> Halves | None:
        """None if the entry is absent or unusable, in which case it is simply rendered again."""
        if not self.path.exists():
            return None
        try:
            with self.path.open("rb") as stream, np.load(stream) as entry:
                if entry["format"] != FORMAT or entry["key"] != self.path.stem:
                    cause = "it was made for something else"
                elif entry["build"] != BUILD and not self._matches(entry["probe"]):
                    cause = "this build renders it differently"
                else:
                    return Halves(entry["means"], int(entry["frames"]))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            cause = "it is damaged"
        if not quiet:
            tell([f"note: {self.path}: {cause}; rendering the reference again"])
        return None

    def check_writable(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"cannot make the cache ({error.strerror}); set RESTIR_CACHE"
            raise _restir.InputError(f"{self.path.parent}: {cause}") from None
        _restir.check_outputs([self.path], [])

    def save(self, halves: Halves) -> None:
        """Keeps whichever has more samples, since another process may be filling the same entry."""
        present = self.load(quiet=True)
        if present is None or present.frames < halves.frames:
            contents = io.BytesIO()
            facts: dict[str, Any] = {"format": FORMAT, "key": self.path.stem, "build": BUILD, "frames": halves.frames}
            np.savez(contents, means=halves.means, probe=self._probe(), **facts)
            _restir.write_atomically(self.path, contents.getvalue())

    def _matches(self, probe: Image) -> bool:
        ours = self._probe()
        if ours.shape != probe.shape:
            return False
        differs = ~np.isclose(ours, probe, rtol=PROBE_TOLERANCE, atol=1e-6 * np.abs(probe).mean())
        return bool(differs.reshape(*ours.shape[:2], -1).any(axis=2).mean() <= PROBE_OUTLIERS)
