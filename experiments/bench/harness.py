"""What studies and Python cost on top of rendering."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import restir


def study_overhead(device: str) -> None:
    """The whole command, from its start to its report, over the time spent in the renderer."""
    court = {"name": "Court", "scene": str(restir.example("lantern-court")), "size": [640, 360], "max_bounces": 1}
    methods = [{"integrator": name} for name in ("direct", "ris", "restir_di")]
    offline = {"scenes": [court], "methods": methods, "protocol": {"type": "offline", "seconds": 2}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "offline.json").write_text(json.dumps(offline))
        variables = os.environ | {"RESTIR_CACHE": folder}
        for name, study in {"quickstart": "quickstart", "offline, 2 s at 640x360": "offline.json"}.items():
            for reference in ("rendered", "cached"):
                command = ["restir", "compare", study, "--device", device, "--fresh", "--quiet"]
                began = time.perf_counter()
                subprocess.run(command, cwd=folder, env=variables, check=True)
                whole = time.perf_counter() - began
                rendering = json.loads(Path(folder, "report/results.json").read_text())["rendering_seconds"]
                added = whole - rendering
                print(f"{name}, reference {reference}: {rendering:.1f} s + {added:.1f} s, {added / rendering:.1%}")


def stepping(device: str) -> None:
    """The same frames of a sequence, stepped from Python and rendered by the program, in turns."""
    size, frames, turns = ((320, 180), 20, 9) if device == "cpu" else ((1920, 1080), 100, 9)
    cave = restir.example("cave")
    renderer = restir.Renderer(restir.load(cave), "restir_di", size=size, device=device)
    ratios, shares = [], []
    with tempfile.TemporaryDirectory() as folder:
        flags = f"--integrator restir_di --size {size[0]}x{size[1]} --history {frames} --spp 1 --start 1 --quiet"
        command = ["restir", "render", str(cave), *flags.split(), "--device", device, "--stats", "stats.json"]
        for _ in range(turns):
            subprocess.run(command, cwd=folder, check=True)
            program = json.loads(Path(folder, "stats.json").read_text())["history_seconds"]
            renderer.reset()
            whole = inside = 0.0
            for frame in range(-frames, 0):
                began = time.perf_counter()
                renderer.step(1 + frame / 30)
                whole += time.perf_counter() - began
                inside += renderer.stats["render_seconds"]
            ratios.append(whole / program)
            shares.append((whole - inside) / frames)
    frame_time, added = program / frames, statistics.median(shares)
    print(f"{size[0]}x{size[1]}, {frame_time * 1e3:.1f} ms a frame in the program")
    print(f"  Python / program: {statistics.median(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")
    print(f"  a step spends {added * 1e6:.0f} µs outside the renderer's own clock: {added / frame_time:.2%}")
