"""The GPU against the CPU: the bias test for each integrator, and every public scene rendered on both."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import restir
from restir.testing import check_bias

DATA = Path(__file__).parents[2] / "data"
SCENE_SUFFIXES = {".pbrt", ".xml", ".gltf", ".glb"}


def comparisons(scenes: Path | None) -> Iterator[tuple[Path, str, dict[str, Any]]]:
    """Each is (scene, integrator, job keys)."""
    for integrator, facts in restir.integrators().items():
        if facts["integrand"] == "time_of_flight":
            keys = {"size": [80, 64], "spp": 2, "runs": 96, "history": 2, "start": 1}
            settings = {"gate.center": 10, "gate.width": 1, "walks": 8}
            yield DATA / "time-of-flight/room.json", integrator, keys | {"settings": settings}
            continue
        bounces = 6 if facts["integrand"] == "all" else 1
        reuses_paths = bounces > 1 and integrator != "path"  # Such a frame has 16 paths.
        yield (
            DATA / "bias-room.json",
            integrator,
            {"size": [96, 72], "spp": 8, "runs": 96, "history": 4, "start": 1, "max_bounces": bounces},
        )
        staircase = scenes / "staircase2/pbrt/scene-v4.pbrt" if scenes else None
        if staircase and staircase.exists():
            yield staircase, integrator, {"size": [96, 96], "spp": 2 if reuses_paths else 16, "max_bounces": bounces}
    if scenes and (scenes / "veach-ajar/pbrt").exists():
        yield scenes / "veach-ajar/pbrt/scene-v4.pbrt", "path", {"size": [160, 90], "spp": 128, "max_bounces": 8}


def same_picture(file: Path, device: str) -> tuple[bool, str]:
    """With one seed both devices follow the same paths, until rounding parts them. So they must differ far less than
    two seeds do."""
    scene = restir.load(file)
    images = []
    for where, seed in (("cpu", 1), (device, 1), ("cpu", 2)):
        renderer = restir.Renderer(scene, size=(96, 64), max_bounces=4, device=where, seed=seed)
        renderer.step(0.4, frames=8)
        if renderer.stats["non_finite"]:
            return False, f"{renderer.stats['non_finite']} samples were not finite on {where}"
        images.append(renderer.image.clip(max=10))
    between_devices, between_seeds = (float(np.abs(other - images[0]).mean()) for other in images[1:])
    passed = images[0].max() > 0 and between_devices <= 0.25 * between_seeds + 1e-5 * images[0].mean()
    return bool(passed), f"devices differ by {between_devices:.2g}, seeds by {between_seeds:.2g}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", choices=["bias", "scenes"])
    options, _ = parser.parse_known_args()
    scenes = Path(os.environ["RESTIR_SCENES"]) if os.environ.get("RESTIR_SCENES") else None
    failures = 0
    cases = [] if options.only == "scenes" else list(comparisons(scenes))
    for file, integrator, keys in cases:
        result = check_bias(
            file, {"device": options.device}, {"device": "cpu"}, alpha=0.01 / len(cases), integrator=integrator, **keys
        )
        failures += not result.passed
        print(f"{file.parent.parent.name + '/' + file.name:32} {integrator:10} {result}", flush=True)
    if scenes and options.only != "bias":
        for file in sorted(file for file in scenes.rglob("*") if file.suffix in SCENE_SUFFIXES):
            passed, detail = same_picture(file, options.device)
            failures += not passed
            print(f"{'pass' if passed else 'FAIL'} {file.relative_to(scenes)}: {detail}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
