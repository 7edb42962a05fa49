"""Runs every kernel under NVIDIA's compute-sanitizer, which must be on the PATH, and requires that it finds nothing."""

import argparse
import subprocess
import sys
from typing import Any

import restir
from validation import direct_settings, path_settings, time_of_flight
from validation.path_room import path_room

KEYS: dict[str, Any] = {"size": (37, 21), "max_bounces": 5, "device": "cuda"}


def step_through(scene: restir.Scene, integrator: str, settings: dict[str, Any], **keys: Any) -> None:
    """Odd sizes, moving geometry, edited lights and every AOV."""
    renderer = restir.Renderer(scene, integrator, settings=settings, **KEYS, **keys)
    renderer.step(0.9)
    scene.lights["added"] = {"type": "point", "position": [0, 2, 0]}
    renderer.step(0.95)
    del scene.lights["added"]
    renderer.step(1.0)
    if not settings or "audit" in settings:
        for name in renderer.aov_names:
            renderer.aov(name)


def direct_light() -> None:
    scene = restir.load(direct_settings.ROOM)
    cases = [*direct_settings.UNBIASED.values(), *direct_settings.FLAGGED.values()]
    for case in [("path", {}), ("restir_di", {"audit": True}), *cases]:
        step_through(scene, *case)


def paths() -> None:
    scene = restir.load(path_room(moving=True))
    for name, case in (path_settings.unbiased() | path_settings.FLAGGED).items():
        if not name.startswith(tuple(shift for shift in path_settings.shifts() if shift != "hybrid")):
            step_through(scene, *case)
    step_through(scene, "restir_pt", {"audit": True, "check_shifts": True, "specular_light": "on"})
    step_through(scene, "path", {}, denoise="temporal", upscale=2)


def timed_paths() -> None:
    for name, case in time_of_flight.CASES.items():
        if name.startswith(("bins", "area", "cone")) or name.endswith("wider gate, mis"):
            time_of_flight.stack_of(case, 1, 0, "cuda", 1, KEYS["size"])


PARTS = {part.__name__: part for part in (direct_light, paths, timed_paths)}
TOOLS = ["memcheck", "initcheck", "racecheck", "synccheck"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options, _ = parser.parse_known_args()
    if options.inside:
        for part in options.parts:
            PARTS[part]()
        return 0
    failures = 0
    for tool in options.tools:
        command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "--print-limit", "3"]
        command += [sys.executable, "-m", "validation.sanitizer", "--inside", "--parts", *options.parts]
        print(f"compute-sanitizer --tool {tool}", flush=True)
        failures += subprocess.run(command, check=False).returncode != 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
