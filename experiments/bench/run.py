"""Benchmarks. Each prints its own figures, and every ratio comes from one run.

mitsuba, mitransient, cycles
              how much sooner than each of these we reach its error
realtime_frames  `restir_pt` on the marbles and `restir_di` on Bistro, pass by pass
glass_free    what caustics and seen light cost in a scene without glass or mirrors
scaling       every integrator on 1, 2 and all threads (CPU)
start_up      a tiny render, against a program that only writes an EXR
wide          integrators, importers, AOVs, metrics, denoisers and reports, on small and large inputs
traversal     bare traversal and `path` on Veach Ajar, interleaved; its load time and memory
candidates    the candidate loop with and without vectorisation (CPU)
light_count   a `restir_di` frame in the cave with 400 and with 1,000,000 still lights
light_update  the share of a 1920x1080 frame that 100,000 moving lights take to update
equal_time    `restir_di` against `direct` on Bistro and the cave, `realtime` and `offline`
path_realtime, path_offline, path_ingredients, path_memory, marbles, caustics, time_of_flight, tof_schedules
              the studies of those names; a CPU renders them smaller
study_overhead  what `restir compare` adds to the time that it spends rendering
stepping      a frame stepped from Python, against the same frame in the program
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import restir
from cave import cave

from . import peers, ratios
from .frames import glass_free, realtime_frames, scaling, start_up, warm_frames
from .harness import stepping, study_overhead
from .scenes import public_scene
from .wide import wide

ROOT = Path(__file__).parents[2]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def traversal(device: str) -> None:
    ajar = public_scene("veach-ajar/pbrt/scene-v4.pbrt")
    width, height, seconds = (640, 360, 10) if device == "cpu" else (1920, 1080, 1)
    result = json.loads(output_of("restir_bench", ajar, device, width, height, seconds))
    print(f"{result['processor']}, {result['threads']} threads, {width}x{height}")
    for name in ("bare", "path"):
        rate, length = result[name]["rays_per_second"], result[name]["rays_per_path"]
        print(f"  {name}: {rate / 1e6:.1f} million rays/s, {length:.1f} a path")
    print(f"  path / bare: {result['path']['rays_per_second'] / result['bare']['rays_per_second']:.1%}")
    with tempfile.TemporaryDirectory() as folder:
        files = ["-o", Path(folder, "ajar.exr"), "--stats", Path(folder, "stats.json")]
        output_of("restir", "render", ajar, "--spp", 1, "--device", device, "--quiet", *files)
        stats = json.loads(Path(folder, "stats.json").read_text())
    print(f"  loads in {stats['load_seconds']:.2f} s, and renders 1280x720 in {stats['peak_bytes'] / 1e6:.0f} MB")


def candidates(_device: str) -> None:
    result = json.loads(output_of("restir_bench_candidates", ROOT / "data/cave.json"))
    fast, slow = (result[form]["nanoseconds"] for form in ("vectorized", "scalar"))
    print(f"a candidate: {fast:.2f} ns vectorised, {slow:.2f} ns not: {slow / fast:.1f}x")


def timed_frames(
    scenes: list[restir.Scene], device: str, size: tuple[int, int], count: int
) -> list[list[dict[str, Any]]]:
    """The statistics of `count` frames of each scene, interleaved, after two that warm up."""
    renderers = [restir.Renderer(scene, "restir_di", size=size, filter="center", device=device) for scene in scenes]
    stats: list[list[dict[str, Any]]] = [[] for _ in scenes]
    for frame in range(count + 2):
        for renderer, frames in zip(renderers, stats, strict=True):
            frames.extend(warm_frames(renderer, 1 + frame / 30, 0, 1))
    return [frames[2:] for frames in stats]


def light_count(device: str) -> None:
    scenes = [restir.load(cave(lights, moving=False)) for lights in (400, 1_000_000)]
    few, many = (
        statistics.median(frame["render_seconds"] for frame in frames)
        for frames in timed_frames(scenes, device, (1920, 1080), 5)
    )
    print(f"1920x1080: {few * 1e3:.1f} ms with 400 lights, {many * 1e3:.1f} ms with 1,000,000: {many / few:.2f}x")


def light_update(device: str) -> None:
    [frames] = timed_frames([restir.load(cave(100_000))], device, (1920, 1080), 5)
    whole = statistics.median(frame["render_seconds"] for frame in frames)
    update = statistics.median(frame["update_seconds"] for frame in frames)
    print(f"100,000 moving lights: {update * 1e3:.1f} ms of a {whole * 1e3:.1f} ms frame, {update / whole:.1%}")


def equal_time(device: str) -> None:
    study = ratios.read_study("bistro-realtime")
    [bistro] = study["scenes"]
    entries = [
        bistro,
        {key: value for key, value in bistro.items() if key != "camera"} | {"name": "Cave", "scene": cave(10_000)},
    ]
    size, seconds = ([320, 180], 1) if device == "cpu" else ([1280, 720], 0.25)
    if device == "cpu":
        study["reference"]["spp"] = 512
    study["scenes"] = [entry | {"size": size} for entry in entries]
    for protocol in (study["protocol"], {"type": "offline", "seconds": seconds}):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "study.json").write_text(json.dumps(study | {"protocol": protocol}))
            rows = restir.compare(Path(folder, "study.json"), Path(folder, "report"), device=device).rows
        for row in rows:
            spent = f"{row['frames']:6.1f} frames in {row['seconds'] * 1e3:7.1f} ms"
            gains = ", ".join(f"{metric} {row['ratios'][metric]:.1f}x" for metric in ("relmse", "display_mse", "mape"))
            print(f"{protocol['type']:8} {row['scene']:6} {row['method']:10} {spent}: {row['relmse']:.4f}; {gains}")


BENCHMARKS: dict[str, Callable[[str], None]] = {
    run.__name__: run
    for run in (
        *(peers.mitsuba, peers.mitransient, peers.cycles),
        *(realtime_frames, glass_free, scaling, start_up, wide),
        *(traversal, candidates, light_count, light_update, equal_time, study_overhead, stepping),
        *(ratios.path_realtime, ratios.path_offline, ratios.path_ingredients, ratios.path_memory),
        *(ratios.marbles, ratios.caustics, ratios.time_of_flight, ratios.tof_schedules),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), metavar="NAME")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](options.device)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
