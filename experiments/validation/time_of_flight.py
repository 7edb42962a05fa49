"""Time of flight on one device: the bias test for each connection, shift and kind of reuse against `tof_path` with
direct connections, and one kernel against two."""

import argparse
import functools
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from restir.testing import BiasResult, bias_test, render_stack

ROOM = Path(__file__).parents[2] / "data/time-of-flight/room.json"
SHIFTS = ["no", "local_tangent", "barycentric", "ray_trace", "radial"]
SWEEP = {"keys": [[0.8, 9.9], [1, 10.2]]}
# The noisiest cases need the most to be resolved to 1% in a CPU's small images.
RUNS, MOST_RUNS = 48, 12_288

type Stack = NDArray[np.float32]


def _lit_by(light: dict[str, Any], center: float) -> dict[str, Any]:
    return {"keep_lights": False, "lights": [light], "settings": {"gate.center": center, "gate.width": 0.3}}


# What is measured: a job's keys, for the reference too. The shortest paths are never reused, and would only dilute it.
SUBJECTS: dict[str, dict[str, Any]] = {
    "gate": {"settings": {"gate.center": SWEEP, "gate.width": 0.2}},
    "gaussian": {"settings": {"gate.center": SWEEP, "gate.width": 0.2, "gate.kernel": "gaussian"}},
    "bins": {"settings": {"histogram.start": 9.6, "histogram.end": 10.8, "histogram.bins": 4}},
    "tent bins": {
        "settings": {"histogram.start": 9.6, "histogram.end": 10.8, "histogram.bins": 4, "histogram.filter": "tent"}
    },
    "cone": _lit_by({"type": "laser", "parent": "camera", "direction": [0, 0.05, -1], "angle": 3, "power": 30}, 11.6),
    "point": _lit_by({"type": "point", "position": {"keys": [[0.8, [0.3, 1.2, 0]], [1, [0, 1.2, 0]]]}}, 7.2),
    "area": {"settings": {"gate.center": 7.2, "gate.width": 0.3}},
}
PANEL = {"type": "rectangle", "size": 0.8, "facing": [0, -1, 0], "emission": [4, 3, 2]}
PANEL |= {"position": {"keys": [[0.8, [0.2, 1.9, 0]], [1, [0, 1.9, 0]]]}}

REUSE: dict[str, dict[str, Any]] = {
    "spatial": {"preset": "offline", "spatial.passes": 2},
    "temporal": {"preset": "realtime", "spatial.passes": 0},
    "both": {"preset": "realtime", "spatial.neighbors": 3},
}


@dataclass(frozen=True)
class Case:
    subject: str
    settings: dict[str, Any] = field(default_factory=dict)
    integrator: str = "tof_restir"


def _cases() -> dict[str, Case]:
    cases = {
        f"{subject}, path, {connection}": Case(subject, {"connection": connection}, "tof_path")
        for subject in SUBJECTS
        for connection in ("ellipsoidal", "mis")
    }
    own = {"preset": "offline", "spatial.passes": 0}
    for shift in SHIFTS:
        for name, reuse in REUSE.items():
            cases[f"gate, {shift}, {name}"] = Case("gate", {"shift": shift, **reuse})
        wide = {"connection": "direct", "gate.widening": 4}
        cases[f"gate, {shift}, wider gate"] = Case("gate", {"shift": shift, **own, **wide})
        cases[f"bins, {shift}, bin to bin"] = Case("bins", {"shift": shift, **own, "histogram.reuse": 1})
        cases[f"bins, {shift}, all"] = Case("bins", {"shift": shift, **REUSE["both"], "histogram.reuse": 1})
    for subject in ("gaussian", "tent bins", "cone", "point", "area"):
        cases |= {f"{subject}, {shift}": Case(subject, {"shift": shift, **REUSE["both"]}) for shift in SHIFTS[3:]}
    variants: dict[str, dict[str, Any]] = {
        "direct": {"connection": "direct"},
        "ellipsoidal": {"connection": "ellipsoidal"},
        "deep ellipsoids": {"connection": "mis", "ellipsoid.bounces": 5},
        "wider gate, mis": {"connection": "mis", "gate.widening": 3},
        "balance": {"normalization": "balance"},
        "targets": {"normalization": "targets"},
        "spatiotemporal": {"spatiotemporal": True, "spatial.choice": "disk"},
        "compatible": {"spatial.choice": "compatible"},
        "sample": {"shading": "sample"},
        "vector": {"shading": "vector"},
        "control variate": {"shading": "control_variate"},
        "replay": {"shift.roughness": 0.8},
    }
    return cases | {f"gate, {name}": Case("gate", REUSE["both"] | one) for name, one in variants.items()}


CASES = _cases()
# It weighs every input as if it could have delivered the winner, and the test must notice.
KNOWN_BIASED = Case("gate", {**REUSE["both"], "normalization": "count"})


def room() -> dict[str, Any]:
    return dict(json.loads(re.sub(r"//.*", "", ROOM.read_text())))


def stack_of(case: Case, runs: int, first_seed: int, device: str, spp: int, size: tuple[int, int]) -> Stack:
    """A histogram's bins are set side by side."""
    keys: dict[str, Any] = SUBJECTS[case.subject] | {
        "integrator": case.integrator,
        "start": 1,
        "device": device,
        "size": size,
    }
    keys["settings"] = {"direct_term": False, "walks": 4} | keys["settings"] | case.settings
    remembers = case.settings.get("preset") == "realtime"
    keys |= {"history": 3, "spp": 1} if remembers else {"spp": spp}
    source: Any = ROOM
    if case.subject == "area":
        source = room() | {"lights": []}
        source["objects"] = [*source["objects"], PANEL]
    stack = np.asarray(render_stack(source, runs, first_seed=first_seed, **keys))
    return stack if stack.ndim == 4 else np.concatenate(list(np.moveaxis(stack, 3, 0)), axis=2)


@functools.cache
def reference_of(subject: str, device: str, spp: int, size: tuple[int, int]) -> Stack:
    return stack_of(Case(subject, {"connection": "direct", "walks": 32}, "tof_path"), 32, 1 << 20, device, spp, size)


def judge(case: Case, device: str = "cpu", tolerance: float = 0.01, size: tuple[int, int] = (20, 16)) -> BiasResult:
    """Adds runs while the result is inconclusive. A false alarm in any of the cases has a chance of 1%."""
    spp = max(round(3 / tolerance**2 / (size[0] * size[1])), 4 if device == "cpu" else 8)
    reference = reference_of(case.subject, device, spp, size)
    stack = stack_of(case, RUNS, 0, device, 2, size)
    while True:
        blocks = (2, 2 * stack.shape[2] // size[0])
        result = bias_test(stack, reference, blocks=blocks, alpha=0.01 / len(CASES), tolerance=tolerance)
        if result.verdict != "inconclusive" or len(stack) >= MOST_RUNS:
            return result
        stack = np.concatenate([stack, stack_of(case, len(stack), len(stack), device, 2, size)])


def schedule_difference(subject: str, shift: str, device: str = "cpu", size: tuple[int, int] = (20, 16)) -> float:
    """The relative L1 difference between the images of one kernel and of two."""
    settings = {**REUSE["both"], "shift": shift, **({"histogram.reuse": 1} if subject == "bins" else {})}
    one, two = (
        stack_of(Case(subject, settings | {"schedule": schedule}), 1, 0, device, 1, size)
        for schedule in ("kernel", "queue")
    )
    return float(np.abs(one - two).sum() / np.abs(one).sum())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--tolerance", type=float, default=0.01, help="on the image mean")
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    options, _ = parser.parse_known_args()
    # A GPU needs more pixels to be busy. There a rounding can also change which sample a reservoir keeps.
    size, rounding = ((20, 16), 0.0) if options.device == "cpu" else ((160, 128), 2e-3)
    failures = 0
    for name, case in CASES.items():
        if options.only in name:
            result = judge(case, options.device, options.tolerance, size)
            failures += not result.passed
            print(f"{name:36} {result}", flush=True)
    control = judge(KNOWN_BIASED, options.device, options.tolerance, size)
    failures += control.verdict != "fail"
    print(f"{'known to be biased, so it must':36} {control}", flush=True)
    for subject in ("gate", "bins"):
        for shift in SHIFTS:
            difference = schedule_difference(subject, shift, options.device, size)
            failures += difference > rounding
            verdict = "pass" if difference <= rounding else "FAIL"
            print(f"{verdict} {subject}, {shift}: one kernel and two differ by {difference:.2g}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
