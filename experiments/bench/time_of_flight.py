"""The time-of-flight studies at a fraction of their size, on one CPU core: variance between seeds times CPU time.

Every method is unbiased, so this needs no reference, and other work on the machine hardly disturbs it. Pixels are far
apart at these sizes, which is hard on reuse.
"""

import argparse
import json
import re
import time
from pathlib import Path
from typing import Any

import numpy as np

import restir

STUDIES = Path(__file__).parents[1] / "studies"
FPS = 30


def measure(entry: dict[str, Any], method: dict[str, Any], history: int, options: argparse.Namespace) -> list[float]:
    """The mean of an image, its variance and its seconds."""
    scene = restir.load({key: entry[key] for key in ("scene", "keep_lights", "lights", "camera") if key in entry})
    settings = entry["settings"] | method.get("settings", {})
    reuses = method["integrator"] == "tof_restir"
    if reuses:
        settings |= {"preset": "realtime" if history else "offline"}
    keys = {"size": [side // options.shrink for side in entry["size"]], "max_bounces": entry["max_bounces"]}
    renderer = restir.Renderer(scene, method["integrator"], settings=settings, filter="center", threads=1, **keys)
    start = entry.get("start", 0)
    renderer.step(start)
    images, seconds = [], 0.0
    for seed in range(1, options.seeds + 1):
        renderer.reset(seed)
        for frame in range(-history if reuses else 0, 0):
            renderer.step(start + frame / FPS)
        began = time.process_time()
        renderer.step(start, frames=1 if reuses else max(1, 64 // settings["walks"]))
        seconds += (time.process_time() - began) / options.seeds
        images.append(np.asarray(renderer.image))
    return [float(np.mean(images)), float(np.var(images, axis=0, ddof=1).mean()), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=["gate", "moving-gate", "histogram", "moving-camera"])
    parser.add_argument("--shrink", type=int, default=8, help="divides each side of the image")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--history", type=int, default=30, help="the most frames before a real-time image")
    options = parser.parse_args()
    for name in options.studies:
        study = json.loads(re.sub(r"//.*", "", (STUDIES / f"tof-{name}.json").read_text()))
        history = min(study["protocol"].get("history", 0), options.history)
        for entry in study["scenes"]:
            baseline = None
            for method in study["methods"]:
                mean, variance, seconds = measure(entry, method, history, options)
                baseline = baseline or variance * seconds
                figures = f"mean {mean:.5f}, {seconds:.3f} s, {baseline / (variance * seconds):.2f} times lower"
                print(f"{name}, {entry['name']}, {method['name']}: {figures}", flush=True)


if __name__ == "__main__":
    main()
