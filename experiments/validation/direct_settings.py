"""The bias test for every setting of the direct-light integrators, against `direct`, on one device.

The scored frame is the first after one light has vanished and another has appeared, while the camera, an occluder and
the other lights move. A setting that is not flagged as biased must pass. For a flagged one, the bias is printed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import restir
from restir.testing import LUMINANCE, BiasResult, bias_test, render_stack
from validation.sequential import resolve

type Case = tuple[str, dict[str, Any]]

ROOM = Path(__file__).parents[2] / "data" / "bias-room.json"
TILES = {
    "candidates.source": "tiles",
    "candidates.local": 20,
    "candidates.grid": 0,
    "tiles.count": 4,
    "tiles.size": 128,
}
GRID = {"candidates.local": 0, "candidates.grid": 32, "grid.resolution": 4, "grid.slots": 64}
BLIND = {"target_visibility": False, "initial_visibility": False}
TRACED = {"target_visibility": False, "normalization": "traced"}


def di(settings: dict[str, Any]) -> Case:
    """Pixels that share no pool make the image mean settle soonest, and the radius suits the tiny image."""
    return "restir_di", {
        "candidates.grid": 0,
        "candidates.local": 2,
        "spatial.choice": "disk",
        "spatial.radius": 2,
        "spatial.neighbors": 2,
        **settings,
    }


def regir(settings: dict[str, Any]) -> Case:
    return "regir", {**GRID, **settings}


UNBIASED: dict[str, Case] = {
    "direct, power": ("direct", {"light_sampler": "power"}),
    "direct, uniform": ("direct", {"light_sampler": "uniform"}),
    "direct, light samples only": ("direct", {"techniques": "light"}),
    "direct, grid": ("direct", {"light_sampler": "grid", "grid.resolution": 4, "grid.slots": 32, "grid.history": 4}),
    "ris": ("ris", {}),
    "ris, power": ("ris", {"candidates.source": "power"}),
    "ris, uniform": ("ris", {"candidates.source": "uniform"}),
    "ris, tiles": ("ris", TILES),
    "ris, uniform tiles, exact target": ("ris", {**TILES, "tiles.sampler": "uniform", "candidates.target": "exact"}),
    "ris, BSDF rays everywhere": ("ris", {"candidates.bsdf_rough": 1}),
    "ris, no BSDF rays": ("ris", {"candidates.bsdf": 0}),
    "ris, BSDF cutoff": ("ris", {"candidates.bsdf": 3, "candidates.bsdf_cutoff": 0.04, "candidates.distant": 2}),
    "ris, every light": ("ris", {"every_light": True}),
    "regir": regir({"preset": "offline"}),
    "regir, history": regir({"grid.history": 8, "grid.candidates": 2}),
    "regir, uniform, by power": regir({"preset": "boksansky2021", "grid.history": 8}),
    "regir, partly outside the grid": regir({"grid.layout": "uniform", "grid.cell_size": 2.2, "grid.jitter": 2}),
    "regir, with local candidates": regir({"candidates.local": 3, "candidates.grid": 5, "grid.sampler": "uniform"}),
    "restir_di, realtime": di({"spatial.choice": "auto"}),
    "restir_di, from the grid": di(GRID),
    "restir_di, offline": di({"preset": "offline", "spatial.choice": "auto"}),
    "restir_di, bitterli2020": di({**TILES, "preset": "bitterli2020"}),
    "temporal only": di({"spatial.passes": 0}),
    "three spatial passes": di({"spatial.passes": 3, "spatial.neighbors": 2}),
    "spatiotemporal": di({"spatiotemporal": True, "spatial.neighbors": 3}),
    "one kernel": di({"schedule": "kernel"}),
    "balance": di({"normalization": "balance", "schedule": "kernel", "spatial.neighbors": 3}),
    "balance, queue": di({"normalization": "balance", "schedule": "queue", "spatiotemporal": True}),
    "stochastic": di({"normalization": "stochastic", "spatial.pool": 8}),
    "reciprocal, queue": di({"spatial.choice": "reciprocal", "schedule": "queue", "temporal.dual_motion": True}),
    "compatible": di({"spatial.choice": "compatible", "spatial.pool": 8}),
    "defensive": di({"spatial.defensive": True, "spatial.neighbors": 3}),
    "shading by sample": di({"shading": "sample"}),
    "shading by vector": di({"shading": "vector"}),
    "shading by control variate": di({"shading": "control_variate", "spatial.neighbors": 2}),
    "no sweeps": di({"spatial.sweeps": 0}),
    "targets": di({"normalization": "targets"}),
    "targets, without visibility": di({"normalization": "targets", **BLIND}),
    "pairwise, without visibility": di(BLIND),
    "traced": di(TRACED),
    "traced, no initial visibility": di({**TRACED, **BLIND}),
    "traced, spatiotemporal": di({**TRACED, "spatiotemporal": True}),
    "visibility shortcut": di({**TRACED, "temporal.visibility_shortcut": True}),
    "history cap of 2": di({"temporal.cap": 2}),
    "jitter, permutation, no search": di({"temporal.jitter": True, "temporal.permutation": True, "temporal.search": 0}),
    "boost, skipping the young": di({"spatial.boost": 8, "spatial.neighbors": 2, "spatial.skip_young": True}),
    "any neighbour": di(
        {"spatial.radius": 12, "similarity.normal": 180, "similarity.depth": 1, "spatial.neighbors": 3}
    ),
    "same material": di({"similarity.material": True}),
    "checkerboard": di({"rate": "checkerboard"}),
    "cells": di({"rate": "cell"}),
    "cells, traced": di({"rate": "cell", **TRACED}),
}

FLAGGED: dict[str, Case] = {
    "techniques=bsdf": ("direct", {"techniques": "bsdf"}),
    "shadows=false": di({"shadows": False}),
    "normalization=count": di({"normalization": "count"}),
    "normalization=targets target_visibility=false": di({"normalization": "targets", "target_visibility": False}),
    "normalization=pairwise target_visibility=false": di({"target_visibility": False}),
    "temporal.visibility_shortcut=true initial_visibility=false": di(
        {**TRACED, **BLIND, "temporal.visibility_shortcut": True}
    ),
    "temporal.boiling=0.5": di({"temporal.boiling": 0.5}),
    "spatial.discount=true": di({"spatial.discount": True}),
    "visibility_reuse.age=4": di({**BLIND, "visibility_reuse.age": 4}),
    "rate=checkerboard gaps=interpolate": di({"rate": "checkerboard", "gaps": "interpolate"}),
    "rate=cell gaps=share": di({"rate": "cell", "gaps": "share"}),
    "filter.radius=2": di({"filter.radius": 2}),
}


def reference_stack(spp: int) -> NDArray[np.float32]:
    return render_stack(ROOM, 32, first_seed=1 << 20, integrator="direct", spp=spp, start=1)


def case_stack(case: Case, runs: int, device: str = "cpu", first_seed: int = 0) -> NDArray[np.float32]:
    integrator, settings = case
    remembers = integrator == "restir_di" or settings.get("grid.history", 0) > 0
    frames = {"history": 3, "spp": 1} if remembers else {"spp": 4}
    keys: dict[str, Any] = {"integrator": integrator, "settings": settings, "start": 1, "device": device, **frames}
    return render_stack(ROOM, runs, first_seed=first_seed, **keys)


def judge(case: Case, reference: NDArray[np.float32], device: str = "cpu", tolerance: float = 0.01) -> BiasResult:
    return resolve(lambda runs, seed: case_stack(case, runs, device, seed), reference, len(UNBIASED), tolerance)


def is_flagged(case: Case) -> bool:
    return bool(restir.Renderer(restir.load(ROOM), case[0], settings=case[1]).stats["biased"])


def worst_block(stack: NDArray[np.float32], reference: NDArray[np.float32]) -> float:
    """The largest relative difference in luminance among 4 x 4 blocks."""
    ours, theirs = (
        (runs.mean(axis=0) @ LUMINANCE).reshape(4, -1, 4, runs.shape[2] // 4).mean(axis=(1, 3))
        for runs in (stack, reference)
    )
    relative = (ours / theirs - 1).ravel()
    return float(relative[np.abs(relative).argmax()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--tolerance", type=float, default=0.01, help="on the image mean")
    options, _ = parser.parse_known_args()
    reference = reference_stack(4096)
    failures = 0
    for name, case in UNBIASED.items():
        result = judge(case, reference, options.device, options.tolerance)
        failures += not result.passed or is_flagged(case)
        print(f"{name:36} {result}", flush=True)
    for name, case in FLAGGED.items():
        stack = case_stack(case, 1024, options.device)
        result = bias_test(stack, reference)
        failures += not is_flagged(case)
        mean = f"mean {result.difference:+.2%} ± {result.half_width:.2%}"
        print(f"flagged: {name:60} {mean}, worst block {worst_block(stack, reference):+.1%}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
