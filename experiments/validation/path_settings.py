"""The bias test for each shift, MIS scheme and schedule of path reuse, against `path`, on one device.

Each is tried in a still scene under a moving camera, and in the first frame after a light has gone out while lights and
an occluder move. For a setting that is flagged as biased, the bias is printed.
"""

import argparse
import functools
import re
import sys
from typing import Any

import restir
from restir.testing import BiasResult, bias_test, render_stack
from validation.direct_settings import Case, worst_block
from validation.path_room import path_room
from validation.sequential import Stack, resolve

SMALL_GRID = {"grid.resolution": 4, "grid.slots": 32}
# A GPU needs more pixels to be busy.
CPU_SIZE, GPU_SIZE = (32, 24), (160, 120)
DISK = {"spatial.choice": "disk"}


def pt(settings: dict[str, Any]) -> Case:
    """The radius suits the tiny image."""
    return "restir_pt", {"preset": "realtime", "spatial.radius": 3, **settings}


def shifts() -> list[str]:
    declared = restir.integrators()["restir_pt"]["settings"]
    return list(next(setting["choices"] for setting in declared if setting["name"] == "shift"))


def unbiased() -> dict[str, Case]:
    schemes: dict[str, dict[str, Any]] = {
        "pairwise": {},
        "defensive": {"spatial.defensive": True, "spatial.choice": "compatible", "spatial.pool": 6},
        "balance": {"normalization": "balance"},
        "stochastic": {"normalization": "stochastic", "spatial.pool": 8, **DISK},
    }
    cases = {
        f"{shift}, {name}, {schedule}": pt({"shift": shift, "schedule": schedule, **scheme})
        for shift in shifts()
        for name, scheme in schemes.items()
        for schedule in ("queue", "kernel")
    }
    return cases | {
        "offline": pt({"preset": "offline", "trees": 4}),
        "offline, one primary hit": pt({"preset": "offline", "trees": 3, "subpixel": False}),
        "offline, cells, many sweeps": pt(
            {"preset": "offline", "trees": 2, "rate": "cell", "spatial.sweeps": 16, "spatial.screening": 0.1, **DISK}
        ),
        "subpixel, temporal": pt({"subpixel": True}),
        "three rounds, by sample": pt({"spatial.passes": 3, "shading": "sample", **DISK}),
        "by the winner's targets": pt({"normalization": "targets"}),
        "grid": pt({"light_sampler": "grid", **SMALL_GRID}),
        "tiles": pt({"light_sampler": "tiles", "tiles.count": 4, "tiles.size": 64}),
        "uniform lights, unforced": pt({"light_sampler": "uniform", "hybrid.force_lights": False}),
        "wide footprints": pt({"hybrid.footprint": 0.01}),
        "first diffuse bounce": pt({"reuse.lobes": "diffuse", "reuse.bounces": 2, "direct": "plain"}),
        "glossy, not specular": pt({"reuse.lobes": "glossy", "reuse.specular": False}),
        "checkerboard": pt({"rate": "checkerboard", **DISK}),
        "mnee": pt({"caustics": "mnee", "specular_light": "on", "specular_light.rays": 4}),
        "mnee, offline": pt(
            {"preset": "offline", "trees": 2, "caustics": "mnee", "light_sampler": "grid", **SMALL_GRID}
        ),
        "photons, offline": pt({"preset": "offline", "trees": 2, "caustics": "photons"}),
        "sms": pt({"caustics": "sms", "sms.point_lights": False, "schedule": "kernel"}),
        "guiding": pt({"guiding": True, "caustics": "mnee"}),
        "cache roulette and splitting": pt(
            {"cache.roulette": True, "cache.splitting": True, "cache.stride": 1, "trees": 2}
        ),
        "mutations": pt({"mutations": 2, "mutations.angle": 0.2}),
        "path, glass": ("path", {"preset": "glass"}),
        "path, sms": ("path", {"preset": "plain", "caustics": "sms", "sms.point_lights": False}),
        "lin2022": pt({"preset": "lin2022"}),
        "lin2022_offline": pt({"preset": "lin2022_offline", "trees": 2, "spatial.neighbors": 2}),
        "lin2026": pt({"preset": "lin2026", "tiles.count": 4, "tiles.size": 64}),
        "restir_gi, realtime": ("restir_gi", {"preset": "realtime", "spatial.radius": 3}),
        "restir_gi, offline": ("restir_gi", {"preset": "offline", "trees": 4, "spatial.radius": 3}),
    }


FLAGGED: dict[str, Case] = {
    "temporal.duplicates=true": pt({"temporal.duplicates": True}),
    "cache.end=1": pt({"cache.end": 1, "cache.stride": 1}),
    "sms.trials=4": pt({"caustics": "sms", "sms.point_lights": False, "sms.trials": 4}),
    "restir_gi preset=ouyang2021": ("restir_gi", {"preset": "ouyang2021", "spatial.radius": 3}),
}


@functools.cache
def reference_stack(moving: bool, spp: int, size: tuple[int, int] = CPU_SIZE) -> Stack:
    """Always from the CPU."""
    scene = restir.load(path_room(moving=moving))
    return render_stack(scene, 32, first_seed=1 << 20, integrator="path", spp=spp, start=1, size=size)


def case_stack(case: Case, moving: bool, device: str, runs: int, first_seed: int = 0) -> Stack:
    integrator, settings = case
    frames = {"spp": 1} if "offline" in settings["preset"] else {"history": 3, "spp": 1}
    if integrator == "path":
        frames = {"spp": 8}
    if settings.get("guiding"):
        frames["history"] = 8  # so that cells of this tiny image learn enough to be used
    keys: dict[str, Any] = {"integrator": integrator, "settings": settings, "start": 1, "device": device, **frames}
    keys["size"] = CPU_SIZE if device == "cpu" else GPU_SIZE
    return render_stack(restir.load(path_room(moving=moving)), runs, first_seed=first_seed, **keys)


def judge(case: Case, moving: bool, reference: Stack, device: str = "cpu", tolerance: float = 0.01) -> BiasResult:
    return resolve(functools.partial(case_stack, case, moving, device), reference, 2 * len(unbiased()), tolerance)


def is_flagged(case: Case) -> bool:
    return bool(restir.Renderer(restir.load(path_room(moving=False)), case[0], settings=case[1]).stats["biased"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--tolerance", type=float, default=0.01, help="on the image mean")
    parser.add_argument("--match", default="", help="only the cases whose names match this pattern")
    parser.add_argument("--moving", action="store_true", help="leave out the still scene")
    options, _ = parser.parse_known_args()
    failures = 0
    for moving in [True] if options.moving else [False, True]:
        reference = reference_stack(moving, 1024) if options.device == "cpu" else reference_stack(moving, 128, GPU_SIZE)
        scene = "moving" if moving else "still"
        for name, case in unbiased().items():
            if re.search(options.match, name):
                result = judge(case, moving, reference, options.device, options.tolerance)
                failures += not result.passed or is_flagged(case)
                print(f"{scene:7}{name:36} {result}", flush=True)
        for name, case in FLAGGED.items():
            if re.search(options.match, name):
                stack = case_stack(case, moving, options.device, 256 if options.device == "cpu" else 32)
                result = bias_test(stack, reference)
                failures += not is_flagged(case)
                mean = f"mean {result.difference:+.2%} ± {result.half_width:.2%}"
                print(
                    f"{scene:7}flagged: {name:32} {mean}, worst block {worst_block(stack, reference):+.1%}", flush=True
                )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
