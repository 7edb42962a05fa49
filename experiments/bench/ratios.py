"""Runs the studies of path reuse, caustics and time of flight, and prints the figures that the manual quotes."""

import json
import os
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any

import restir
from validation.caustics import enlarged_water

STUDIES = Path(__file__).parents[1] / "studies"
# A CPU renders a fifth of each side, and gets this many times the seconds.
CPU_SHRINKS, CPU_SECONDS = 5, 5

type Record = dict[str, Any]


def read_study(name: str) -> Record:
    study: Record = json.loads(re.sub(r"(?m)^//.*", "", (STUDIES / f"{name}.json").read_text(encoding="utf-8")))
    for scene in study["scenes"]:
        if not scene["scene"].startswith("$"):
            scene["scene"] = str(STUDIES / scene["scene"])
    return study


def run_study(study: Record, device: str, shrink: int = CPU_SHRINKS) -> restir.Results:
    if device == "cpu":
        for scene in study["scenes"]:
            scene["size"] = [side // shrink for side in scene["size"]]
            for region in scene.get("regions", {}).values():
                if "rectangle" in region:
                    region["rectangle"] = [value // shrink for value in region["rectangle"]]
        if "seconds" in study["protocol"]:
            study["protocol"]["seconds"] *= CPU_SECONDS
    return restir.compare(study, device=device)


def gains(scores: Record, baseline: Record, floor: Record, metrics: list[str]) -> str:
    """Where the reference's noise holds a ratio of squared errors down, the ratio without that noise follows it."""
    parts = []
    for metric in metrics:
        parts.append(f"{metric} {scores['ratios'][metric]:.2f}x")
        if metric in scores["unresolved"]:
            ours, theirs = (one[metric] - floor[metric] for one in (scores, baseline))
            parts[-1] += f" ({theirs / ours:.2f}x)" if metric != "mape" and min(ours, theirs) > 0 else " (?)"
    return ", ".join(parts)


def show(study: Record, device: str, metrics: list[str], shrink: int = CPU_SHRINKS) -> list[Record]:
    results = run_study(study, device, shrink)
    for scene in results.data["scenes"]:
        rows, floors = [row for row in results.rows if row["scene"] == scene["name"]], scene["reference"]["noise"]
        for row in rows:
            spent = f"{row['frames']:6.1f} frames in {row['seconds'] * 1e3:7.1f} ms"
            print(f"{row['scene']:15} {row['method']:30} {spent}: {gains(row, rows[0], floors['all'], metrics)}")
            for name, scores in row["regions"].items() if row is not rows[0] else ():
                print(f"{'':46}   {name}: {gains(scores, rows[0]['regions'][name], floors[name], metrics)}")
    rows_shown: list[Record] = results.rows
    return rows_shown


def geometric_means(rows: list[Record], metrics: list[str]) -> None:
    reused = [row for row in rows if row["method"] == "ReSTIR PT" and row["scene"] != "cornell-box"]
    for metric in metrics:
        print(f"geometric mean, {metric}: {statistics.geometric_mean(row['ratios'][metric] for row in reused):.2f}x")


def path_realtime(device: str) -> None:
    rows = show(read_study("path-realtime"), device, ["mape", "display_mse"])
    geometric_means(rows, ["mape", "display_mse"])
    frame = {(row["scene"], row["method"]): row["seconds"] / row["frames"] for row in rows}
    costs = {scene: frame[scene, "ReSTIR PT"] / frame[scene, "PT"] for scene, _ in frame}
    print("cost in path-traced samples:", ", ".join(f"{scene} {cost:.2f}" for scene, cost in costs.items()))
    print(f"geometric mean, cost: {statistics.geometric_mean(costs.values()):.2f}")


def path_offline(device: str) -> None:
    geometric_means(show(read_study("path-offline"), device, ["mape", "relmse"]), ["mape", "relmse"])


def path_ingredients(device: str) -> None:
    """One frame of each, whatever it takes."""
    show(read_study("path-ingredients"), device, ["mape", "display_mse"])


def path_memory(device: str) -> None:
    [row] = restir.compare(read_study("path-memory"), device=device).rows
    print(", ".join(f"{name} {size / 1e6:.1f} MB" for name, size in row["counters"].items() if name.endswith("bytes")))


def marbles(device: str) -> None:
    for row in show(read_study("marbles"), device, ["display_mse", "mse"]):
        if row["method"] in ("ReSTIR PT", "ReSTIR PT, MNEE"):
            shares = (f"{name} {seconds / row['seconds']:.1%}" for name, seconds in row["passes"].items())
            print(f"{row['scene']}, {row['method']}:", ", ".join(shares))


def caustics(device: str) -> None:
    study = read_study("caustics")
    with tempfile.TemporaryDirectory() as folder:
        water = {"name": "water, enlarged", "scene": enlarged_water(Path(os.environ["RESTIR_SCENES"]), Path(folder))}
        regions = {"under water": {"rectangle": [150, 130, 340, 220]}, "ceiling": {"rectangle": [190, 0, 260, 25]}}
        study["scenes"].append(study["scenes"][0] | water | {"regions": regions})
        show(study, device, ["relmse"], shrink=3)  # Any smaller, and a caustic has too few pixels.


def time_of_flight(device: str) -> None:
    for name in ("gate", "moving-gate", "histogram", "moving-camera"):
        print(name)
        rows = show(read_study(f"tof-{name}"), device, ["nmse"])
    sizes = {name: size for name, size in rows[-1]["counters"].items() if name.endswith("bytes")}
    print(", ".join(f"{name} {size / 1e6:.0f} MB" for name, size in sizes.items()))


def tof_schedules(device: str) -> None:
    """The time of reuse alone, under each schedule."""
    results = run_study(read_study("tof-schedules"), device)
    schedules = (
        [row for row in results.rows if row["settings"]["schedule"] == one] for one in ("kernel", "queue", "auto")
    )
    for kernel, queue, chosen in zip(*schedules, strict=True):
        one, two, automatic = (1e3 * row["reuse_seconds"] for row in (kernel, queue, chosen))
        images = [results.image(row["scene"], row["method"]) for row in (kernel, queue)]
        difference = abs(images[0] - images[1]).sum() / abs(images[0]).sum()
        times = f"{one:.1f} ms, split {two:.1f} ms: {one / two:.2f}x; auto {automatic / min(one, two) - 1:+.1%}"
        print(f"{kernel['scene']:23} {kernel['settings']['shift']:14} {times}; L1 {difference:.1g}")
