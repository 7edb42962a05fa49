"""Mitsuba 3 and mitransient, in each configuration that may be their best."""

import importlib
import os
import sys
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from .race import Image, Render

# An older LLVM of the system's aborts.
os.environ.setdefault("DRJIT_LIBLLVM_PATH", str(Path(sys.prefix, "lib/libLLVM-22.so")))

import drjit
import mitsuba

from validation.mitsuba_scenes import replace_child, write_small_copies

SAMPLERS = ("independent", "multijitter", "ldsampler")
ROULETTE_DEPTHS = (2, 5)

type Histogram = dict[str, float]


def renderer(variant: str, scene: Any, integrator: dict[str, Any], bin_width: float | None) -> Render:
    tracer = mitsuba.load_dict(integrator)

    def render(spp: int, seed: int) -> tuple[Image, float]:
        mitsuba.set_variant(variant)
        with drjit.scoped_set_flag(drjit.JitFlag.KernelHistory, True):
            began = time.perf_counter()
            result = mitsuba.render(scene, integrator=tracer, spp=spp, seed=seed)
            image = np.array(result) if bin_width is None else np.array(result[1]) / np.float32(bin_width)
            seconds = time.perf_counter() - began
        kernels = drjit.kernel_history()
        if variant != "scalar_rgb":  # Only the kernels' own time: no tracing, compiling or copying.
            seconds = sum(kernel["execution_time"] for kernel in kernels) / 1000
        return np.asarray(image[..., :3], np.float32), seconds

    return render


def configurations_of(variant: str, file: Path, bounces: int, histogram: Histogram | None) -> dict[str, Render]:
    mitsuba.set_variant(variant)
    tree = ElementTree.parse(file)
    [sensor, *_] = tree.getroot().findall("sensor")
    integrator = {"type": "path", "max_depth": bounces + 1}
    bin_width = None
    if histogram is not None:
        importlib.import_module("mitransient")
        integrator["type"] = "transient_path"
        bin_width = histogram["histogram.end"] / histogram["histogram.bins"]
        [film] = sensor.findall("film")
        film.set("type", "transient_hdr_film")
        ElementTree.SubElement(film, "integer", name="temporal_bins", value=str(histogram["histogram.bins"]))
        ElementTree.SubElement(film, "float", name="start_opl", value="0")
        ElementTree.SubElement(film, "float", name="bin_width_opl", value=str(bin_width))
    renders = {}
    for sampler in SAMPLERS:
        replace_child(sensor, "sampler", f'<sampler type="{sampler}"/>')
        tree.write(file.with_name("sampled.xml"))
        scene = mitsuba.load_file(str(file.with_name("sampled.xml")))
        for depth in ROULETTE_DEPTHS:
            renders[f"{variant}, {sampler}, rr_depth {depth}"] = renderer(
                variant, scene, integrator | {"rr_depth": depth}, bin_width
            )
    return renders


def prepare(
    file: Path, folder: Path, width: int, device: str, bounces: int, histogram: Histogram | None
) -> tuple[Path, dict[str, Render]]:
    """Our copy of the scene at this width, and the configurations of the faster variant for theirs."""
    own, theirs = write_small_copies(file, folder, width, sample_lights=True)
    variants = ["cuda_ad_rgb"] if device != "cpu" else ["llvm_ad_rgb"] if histogram else ["llvm_ad_rgb", "scalar_rgb"]
    choices = [configurations_of(variant, theirs, bounces, histogram) for variant in variants]
    return own, min(choices, key=lambda renders: min(next(iter(renders.values()))(4, seed)[1] for seed in range(3)))
