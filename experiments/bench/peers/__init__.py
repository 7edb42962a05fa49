"""How much sooner than other renderers we reach their `relmse`, on the public scenes that they can read.

RESTIR_BENCH_SCENES, if set, keeps the scenes whose folder holds one of its words. RESTIR_BENCH_IMAGES names a folder
for the converged images, theirs on the left.
"""

import math
import os
import statistics
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import restir

from ..scenes import public_scene
from . import cycles_peer
from .race import Render, ours, race

BOUNCES = 8
STEADY: dict[str, dict[str, Any]] = {"path": {}, "restir_pt": {"preset": "offline"}}
# Each key starts with its integrator's name.
WITH_GLASS = STEADY | {"path (glass)": {"preset": "glass"}}


def scene_files(*patterns: str) -> Iterator[tuple[str, Path]]:
    """One from each folder."""
    words = os.environ.get("RESTIR_BENCH_SCENES", "").split() or [""]
    for folder in sorted(public_scene(".").iterdir()):
        files = sorted(file for pattern in patterns for file in folder.glob(pattern))
        if files and any(word in folder.name for word in words):
            yield folder.name, files[0]


class Table:
    def __init__(self, device: str, integrators: Mapping[str, Any]) -> None:
        self.device, self.integrators = device, integrators
        self.gains: list[dict[str, float]] = []

    def add(self, name: str, scene: restir.Scene, peers: Mapping[str, Render], **keys: Any) -> None:
        keys |= {"max_bounces": BOUNCES, "filter": "box", "device": self.device}
        own = {
            integrator: ours(restir.Renderer(scene, integrator.split()[0], settings=settings, **keys))
            for integrator, settings in self.integrators.items()
        }
        best, theirs, scores = race(peers, own, 0.4 if self.device == "cpu" else 0.05)
        gains = {key: theirs.seconds / score.seconds_to(theirs.relmse) for key, score in scores.items()}
        self.gains.append(gains)
        spent = f"{theirs.runs} runs of {theirs.spp} spp, {theirs.seconds * 1e3:.0f} ms"
        print(f"{name}: {best}: {spent}, relmse {theirs.relmse:.3g}")
        for key, score in scores.items():
            spent = f"{score.spp} frames, {score.seconds * 1e3:.1f} ms, relmse {score.relmse:.3g}"
            brightness = score.converged.mean() / theirs.converged.mean()
            doubt, by_mape = math.hypot(theirs.doubt, score.doubt), theirs.cost_by_mape() / score.cost_by_mape()
            sooner = f"{gains[key]:.2f}x ± {doubt:.0%} sooner ({by_mape:.2f}x by mape)"
            print(f"  {key}: {spent}, mean {brightness:.3f} of theirs: {sooner}", flush=True)
        if folder := os.environ.get("RESTIR_BENCH_IMAGES"):
            pair = np.hstack([theirs.converged, next(iter(scores.values())).converged])
            restir.write(Path(folder, f"{name}.png"), pair)

    def finish(self) -> None:
        columns = {name: [gains[name] for gains in self.gains] for name in self.integrators}
        columns["the best for each scene"] = [max(gains.values()) for gains in self.gains]
        for name, values in columns.items():
            print(f"{name}: geometric mean {statistics.geometric_mean(values):.2f}x, worst {min(values):.2f}x")


def against_mitsuba(device: str, width: int, bins: int) -> None:
    from . import mitsuba_peer  # noqa: PLC0415 (only these benchmarks need Mitsuba)

    table = Table(device, WITH_GLASS)
    for name, file in scene_files("mitsuba/*.xml"):
        histogram = None
        if bins:
            info = restir.load(file).info
            low, high = np.array(info["bounds"])
            reach = math.dist(info["camera"]["position"], (low + high) / 2) + 2 * math.dist(low, high)
            histogram = {"histogram.start": 0, "histogram.end": reach, "histogram.bins": bins}
            table.integrators = {"tof_path": histogram}
        with tempfile.TemporaryDirectory() as folder:
            own, peers = mitsuba_peer.prepare(file, Path(folder), width, device, BOUNCES, histogram)
            table.add(name, restir.load(own), peers)
    table.finish()


def mitsuba(device: str) -> None:
    against_mitsuba(device, 256 if device == "cpu" else 1280, bins=0)


def mitransient(device: str) -> None:
    against_mitsuba(device, 96 if device == "cpu" else 512, bins=32)


def cycles(device: str) -> None:
    """On the CPU. Most of the files have no light, so each gets the same sky."""
    if device != "cpu":
        print("cycles: only on the CPU")
        return
    table, size = Table(device, STEADY), (256, 144)
    sky = str(public_scene("envmaps/venice_sunset_1k.hdr").absolute())
    for name, file in scene_files("gltf/*.glb", "gltf/*.gltf"):
        scene = restir.load({"scene": str(file), "lights": [{"type": "environment", "file": sky}]})
        job = {"file": str(file), "sky": sky, "camera": dict(scene.camera), "size": size, "bounces": BOUNCES}
        environment = Path(os.environ["RESTIR_CYCLES"])
        with tempfile.TemporaryDirectory() as folder, cycles_peer.started(environment, Path(folder), job) as peers:
            table.add(name, scene, peers, size=size)
    table.finish()
