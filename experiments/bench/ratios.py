"""Runs the studies of path reuse and of caustics, and prints the figures that the manual quotes."""

import json
import re
import statistics
from pathlib import Path
from typing import Any

import restir

STUDIES = Path(__file__).parents[1] / "studies"
# A CPU renders a quarter of each side, and gets this many times the seconds.
CPU_SHRINKS, CPU_SECONDS = 4, 12

type Row = dict[str, Any]


def run_study(name: str, device: str) -> list[Row]:
    study = json.loads(re.sub(r"(?m)^//.*", "", (STUDIES / f"{name}.json").read_text(encoding="utf-8")))
    for scene in study["scenes"]:
        if not scene["scene"].startswith("$"):
            scene["scene"] = str(STUDIES / scene["scene"])
        if device == "cpu":
            scene["size"] = [side // CPU_SHRINKS for side in scene["size"]]
            for region in scene.get("regions", {}).values():
                if "rectangle" in region:
                    region["rectangle"] = [value // CPU_SHRINKS for value in region["rectangle"]]
    if device == "cpu" and "seconds" in study["protocol"]:
        study["protocol"]["seconds"] *= CPU_SECONDS
    rows: list[Row] = restir.compare(study, device=device).rows
    return rows


def gains(scores: Row, metrics: list[str]) -> str:
    """A ratio that the reference's noise holds down is marked."""
    marks = {metric: "?" if metric in scores["unresolved"] else "" for metric in metrics}
    return ", ".join(f"{metric} {scores['ratios'][metric]:.2f}x{marks[metric]}" for metric in metrics)


def show(rows: list[Row], metrics: list[str]) -> None:
    for row in rows:
        spent = f"{row['frames']:6.1f} frames in {row['seconds'] * 1e3:7.1f} ms"
        print(f"{row['scene']:15} {row['method']:30} {spent}: {gains(row, metrics)}")
        for name, scores in row.get("regions", {}).items():
            if name != "all" and row["method"] != rows[0]["method"]:
                print(f"{'':46}   {name}: {gains(scores, metrics)}")


def geometric_means(rows: list[Row], metrics: list[str]) -> None:
    reused = [row for row in rows if row["method"] == "ReSTIR PT" and row["scene"] != "cornell-box"]
    for metric in metrics:
        print(f"geometric mean, {metric}: {statistics.geometric_mean(row['ratios'][metric] for row in reused):.2f}x")


def path_realtime(device: str) -> None:
    rows = run_study("path-realtime", device)
    show(rows, ["mape", "display_mse"])
    geometric_means(rows, ["mape", "display_mse"])
    frame = {(row["scene"], row["method"]): row["seconds"] / row["frames"] for row in rows}
    costs = {scene: frame[scene, "ReSTIR PT"] / frame[scene, "PT"] for scene, _ in frame}
    print("cost in path-traced samples:", ", ".join(f"{scene} {cost:.2f}" for scene, cost in costs.items()))
    print(f"geometric mean, cost: {statistics.geometric_mean(costs.values()):.2f}")


def path_offline(device: str) -> None:
    rows = run_study("path-offline", device)
    show(rows, ["mape", "relmse"])
    geometric_means(rows, ["mape", "relmse"])


def path_ingredients(device: str) -> None:
    """One frame of each, whatever it takes."""
    show(run_study("path-ingredients", device), ["mape", "display_mse"])


def marbles(device: str) -> None:
    rows = run_study("marbles", device)
    show(rows, ["display_mse", "mse"])
    for row in rows:
        if row["method"] == "ReSTIR PT":
            shares = {name: seconds / row["seconds"] for name, seconds in row["passes"].items()}
            print(f"{row['scene']}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


def caustics(device: str) -> None:
    show(run_study("caustics", device), ["relmse"])
