"""That caustics lose no light: in a glass ball's shadow, at any limit on the solver, and on public scenes."""

import argparse
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, stats

import restir
from restir.testing import LUMINANCE, bias_test, render_stack
from validation.glass_ball import glass_ball
from validation.sequential import Stack

type Mask = NDArray[np.bool_]

MOST_LOSS = 0.005
SMS = {"caustics": "sms", "sms.point_lights": False}
# Samples of the reference, and frames of `restir_pt`, that resolve the mean of an image of 60 x 60.
PUBLIC_SAMPLES = {"veach-bidir": (1024, 24), "coffee": (128, 2), "water-caustic, enlarged": (1024, 10)}
BALL_CASES: dict[str, dict[str, Any]] = {
    **{
        f"path, mnee, {limit} iterations": {"settings": {"caustics": "mnee", "manifold.iterations": limit}, "spp": 16}
        for limit in (0, 1, 20)
    },
    "path, sms": {"settings": SMS, "spp": 1},
    "path, photons": {"settings": {"caustics": "photons"}, "spp": 16},
    "restir_pt, realtime": {"integrator": "restir_pt", "settings": {"caustics": "mnee"}, "history": 6, "spp": 1},
    "… with photons": {"integrator": "restir_pt", "settings": {"caustics": "photons"}, "history": 6, "spp": 1},
    "restir_pt, offline": {"integrator": "restir_pt", "settings": {"caustics": "mnee"}, "spp": 1},
}


def shadow_masks(scene: restir.Scene, **keys: Any) -> dict[str, Mask]:
    """The floor that direct light does not fully reach, and the outer part of that."""
    direct = restir.render(scene, **{**keys, "max_bounces": 1, "spp": 256}) @ LUMINANCE
    renderer = restir.Renderer(scene, size=keys["size"])
    renderer.step(1)
    shadow = (renderer.aov("instance") == 0) & (direct < 0.5 * ndimage.maximum_filter(direct, 2 * max(direct.shape)))
    shadow &= direct < 0.5 * np.median(direct[~shadow])
    return {
        "shadow": shadow,
        "rim": shadow & ~ndimage.binary_erosion(shadow, iterations=direct.shape[0] // 8, border_value=1),
    }


def missing_light(stack: Stack, reference: Stack, mask: Mask) -> tuple[float, float]:
    """The share of a region's light that is missing, and the half width of its 99% interval."""
    ours, theirs = ((runs[:, mask] @ LUMINANCE).mean(axis=1) for runs in (stack, reference))
    error = np.hypot(stats.sem(ours), stats.sem(theirs))
    return float(1 - ours.mean() / theirs.mean()), float(2.58 * error / theirs.mean())


def runs_from(scene: restir.Scene, keys: dict[str, Any], first_seed: int) -> Stack:
    return render_stack(scene, 32, first_seed=first_seed, **keys)


def resolved_stack(render: Callable[[int], Stack], reference: Stack, masks: dict[str, Mask]) -> Stack:
    """32 means of as many runs as it takes to resolve the light that may be missing. `render` takes a first seed."""
    mean = render(0)
    for count in range(1, 24):
        if all(missing_light(mean, reference, mask)[1] < 0.8 * MOST_LOSS for mask in masks.values()):
            break
        mean += (render(32 * count) - mean) / (count + 1)
    return mean


def check_ball(device: str, effort: int) -> Iterator[tuple[bool, str]]:
    for mesh in (False, True):
        scene = restir.load(glass_ball(mesh=mesh, light_size=2, moving=True))
        keys: dict[str, Any] = {"size": (16 * effort, 12 * effort), "start": 1, "device": device}
        reference = render_stack(scene, 32, first_seed=1 << 20, spp=192, **keys)
        masks = shadow_masks(scene, **keys)
        for name, case in BALL_CASES.items():
            stack = resolved_stack(partial(runs_from, scene, keys | case), reference, masks)
            result = bias_test(stack, reference, alpha=0.01 / (2 * len(BALL_CASES)))
            losses = {region: missing_light(stack, reference, mask) for region, mask in masks.items()}
            text = ", ".join(f"{region} {loss:+.2%} ± {width:.2%}" for region, (loss, width) in losses.items())
            passed = result.passed and all(
                abs(loss) < MOST_LOSS and width < MOST_LOSS for loss, width in losses.values()
            )
            yield passed, f"{'mesh' if mesh else 'sphere':7}{name:28}{result.verdict}; missing: {text}"


def enlarged_water(scenes: Path, folder: Path, factor: float = 60) -> Path:
    """water-caustic with a light of the same power that is `factor` times as wide, so that `path` can be its oracle."""
    source = scenes / "water-caustic" / "pbrt"
    text = (source / "scene-v4.pbrt").read_text(encoding="utf-8")
    light = text.index("AreaLightSource")
    head, tail = text[:light].replace('"models/', f'"{source}/models/'), text[light:]

    def scaled(match: re.Match[str]) -> str:
        values = np.array(match[2].split(), float).reshape(-1, 3)
        middle = values.mean(axis=0)
        values = values / factor**2 if "rgb L" in match[1] else middle + (values - middle) * factor
        return f"{match[1]}[ {' '.join(map(str, values.ravel()))} ]"

    tail = re.sub(r'("(?:rgb L|point3 P)"\s*)\[([^\]]*)\]', scaled, tail, count=2)
    (folder / "water.pbrt").write_text(head + tail.replace('"models/', f'"{source}/models/'), encoding="utf-8")
    return folder / "water.pbrt"


def check_public(scenes: Path, device: str, effort: int) -> Iterator[tuple[bool, str]]:
    with tempfile.TemporaryDirectory() as folder:
        files = {name: scenes / name / "pbrt/scene-v4.pbrt" for name in ("veach-bidir", "coffee")}
        for name, file in (files | {"water-caustic, enlarged": enlarged_water(scenes, Path(folder))}).items():
            scene = restir.load(file)
            keys: dict[str, Any] = {
                "size": (5 * effort, 5 * effort),
                "max_bounces": 8,
                "filter": "box",
                "device": device,
            }
            samples, frames = (math.ceil(count * (12 / effort) ** 2) for count in PUBLIC_SAMPLES[name])
            reference = render_stack(scene, 32, first_seed=1 << 20, spp=samples, **keys)
            for method in ("mnee", "photons"):
                settings = {"caustics": method}
                stack = render_stack(scene, 32, integrator="restir_pt", settings=settings, spp=frames, **keys)
                result = bias_test(stack, reference, alpha=0.01 / 6)
                yield result.passed, f"{name:24} restir_pt, {method:8}{result}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--effort", type=int, default=40, help="scales the images' sides; the default suits a GPU")
    parser.add_argument("--only", choices=["ball", "public"])
    options, _ = parser.parse_known_args()
    checks = [check_ball(options.device, options.effort)] if options.only != "public" else []
    if os.environ.get("RESTIR_SCENES") and options.only != "ball":
        checks.append(check_public(Path(os.environ["RESTIR_SCENES"]), options.device, options.effort))
    failures = 0
    for check in checks:
        for passed, text in check:
            failures += not passed
            print(text if passed else f"NOT PASSED {text}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
