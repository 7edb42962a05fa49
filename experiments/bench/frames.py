"""What a frame costs, on how many threads, and what it costs to get to the first."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import restir

from .ratios import read_study
from .scenes import BISTRO, public_scene

GATE = {"gate.center": 10.2, "gate.width": 0.2}


def warm_frames(renderer: restir.Renderer, end: float, history: int, count: int) -> list[dict[str, Any]]:
    frames = []
    for frame in range(-history - count, 0):
        renderer.clear()
        renderer.step(end + (frame + 1) / 30)
        frames.append(renderer.stats)
    return frames[history:]


def realtime_frames(device: str) -> None:
    """Medians, with the camera and the lights moving, and the scene's update included."""
    [bistro] = read_study("bistro-realtime")["scenes"]
    keys: dict[str, Any] = {"size": (1920, 1080) if device != "cpu" else (480, 270), "device": device}
    direct = {key: bistro[key] for key in ("max_bounces", "filter", "camera")}
    marbles, cafe = restir.load(restir.example("marbles")), restir.load(public_scene(BISTRO))
    for name, end, renderer in (
        ("marbles, path", 10.4, restir.Renderer(marbles, **keys)),
        ("marbles, restir_pt", 10.4, restir.Renderer(marbles, "restir_pt", **keys)),
        ("Bistro, direct", 1, restir.Renderer(cafe, "direct", **keys, **direct)),
        ("Bistro, restir_di", 1, restir.Renderer(cafe, "restir_di", **keys, **direct)),
    ):
        frames = warm_frames(renderer, end, 10, 9)
        middle = sorted(frames, key=lambda stats: stats["render_seconds"])[len(frames) // 2]
        passes = ", ".join(f"{key} {seconds * 1e3:.1f}" for key, seconds in middle["passes"].items())
        print(f"{name}: {middle['render_seconds'] * 1e3:.1f} ms, {middle['rays'] / 1e6:.1f} million rays ({passes})")


def glass_free(device: str) -> None:
    """What the caustic solvers and the seen-light estimator cost where there is no glass or mirror."""
    scene = restir.load(public_scene("cornell-box/pbrt/scene-v4.pbrt"))
    keys: dict[str, Any] = {"size": (1920, 1080) if device != "cpu" else (256, 144), "max_bounces": 8, "device": device}
    off = {"caustics": "none", "specular_light": "off"}
    for integrator in ("path", "restir_pt"):
        for method in ("auto", "mnee", "photons"):
            on = {"caustics": method, "specular_light": "auto"}
            pair = [restir.Renderer(scene, integrator, settings=settings, **keys) for settings in (on, off)]
            turns = [[warm_frames(renderer, 0, 0, 1)[0]["render_seconds"] for renderer in pair] for _ in range(31)]
            print(f"{integrator}, caustics={method}: {statistics.median(a / b for a, b in turns) - 1:+.1%}")


def scaling(_device: str) -> None:
    """The share of a linear speed-up, from one thread to 2 and to all.

    Renders that share nothing, one on each core, show how much of a shortfall is the machine's own.
    """
    cores = len(os.sched_getaffinity(0))
    keys: dict[str, Any] = {"size": (512, 288) if cores > 4 else (320, 180), "max_bounces": 8}
    steady = [restir.load(public_scene("staircase2/pbrt/scene-v4.pbrt")) for _ in range(cores)]
    flight = [restir.load(restir.example("room")) for _ in range(cores)]

    def frame_seconds(renderer: restir.Renderer, count: int) -> float:
        return float(statistics.median(stats["render_seconds"] for stats in warm_frames(renderer, 1, 1, count)))

    for integrator in restir.integrators():
        scenes, settings = (flight, GATE) if integrator.startswith("tof_") else (steady, {})
        keys |= {"integrator": integrator, "settings": settings}
        seconds = {
            count: frame_seconds(restir.Renderer(scenes[0], threads=count, **keys), min(count, 5))
            for count in sorted({1, 2, cores})
        }
        singles = [restir.Renderer(scene, threads=1, **keys) for scene in scenes]
        with ThreadPoolExecutor(cores) as pool:
            apart = statistics.median(pool.map(frame_seconds, singles, [1] * cores))
        one = seconds.pop(1)
        shares = ", ".join(f"{one / count / seconds[count]:.0%} on {count}" for count in seconds)
        print(f"{integrator:11}{one * 1e3:6.0f} ms on 1 thread, {shares}; {one / apart:.0%} as {cores} renders")


def start_up(device: str) -> None:
    render = ["restir", "render", str(restir.example("bias-room")), "--size", "64x64", "--spp", "1", "--quiet"]
    commands = {"restir render": [*render, "--device", device], "an EXR alone": ["restir_bench_exr"]}
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(15):
            for name, command in commands.items():
                began = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True)
                seconds[name].append(time.perf_counter() - began)
    print(", ".join(f"{name} {statistics.median(times):.3f} s" for name, times in seconds.items()))
