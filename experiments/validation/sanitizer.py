"""Runs every kernel under NVIDIA's compute-sanitizer, which must be on the PATH, and requires that it finds nothing."""

import subprocess
import sys

import restir
from validation.direct_settings import FLAGGED, ROOM, UNBIASED


def exercise() -> None:
    """Odd sizes, moving geometry, edited lights, every direct-light setting and every AOV."""
    scene = restir.load(ROOM)
    for integrator, settings in [("path", {}), ("restir_di", {"audit": True}), *UNBIASED.values(), *FLAGGED.values()]:
        renderer = restir.Renderer(scene, integrator, settings=settings, size=(37, 21), max_bounces=5, device="cuda")
        renderer.step(0.9)
        scene.lights["added"] = {"type": "point", "position": [0, 2, 0]}
        renderer.step(0.95)
        del scene.lights["added"]
        renderer.step(1.0)
        if not settings or "audit" in settings:
            for name in renderer.aov_names:
                renderer.aov(name)


def main() -> int:
    if "--inside" in sys.argv:
        exercise()
        return 0
    failures = 0
    for tool in ("memcheck", "initcheck", "racecheck", "synccheck"):
        command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "--print-limit", "3"]
        print(f"compute-sanitizer --tool {tool}", flush=True)
        failures += (
            subprocess.run([*command, sys.executable, "-m", "validation.sanitizer", "--inside"], check=False).returncode
            != 0
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
