"""Every Mitsuba scene in RESTIR_SCENES, against Mitsuba 3's `scalar_rgb`: the picture, and the time to load it.

Both render the same file, cut down to a small image with a box filter. A scene passes if the image mean is resolved
to within 0.5% and no block differs (`restir.testing.bias_test`), and if loading takes at most half of Mitsuba's time.
Loading in under a millisecond, as scenes without mesh files do, is reported and not judged.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

import restir

# isort: split
import mitsuba  # after restir, or it may load a C++ library that is too old for us

type Stack = NDArray[np.float32]

RUNS = 32
# Samples a pixel in each run. Scenes whose light comes by rare paths need many to resolve 0.5%.
SPP = {"cornell-box": 128, "staircase2": 64, "bistro-chalice": 512, "veach-ajar": 1024, "veach-bidir": 1024}
OTHER_SPP = 6144
# Mitsuba's shadow rays stop 0.09% short of the light, so it counts emitters that lie just behind other surfaces, and
# disagrees with its own BSDF sampling. For scenes that have such emitters, BSDF sampling alone is the reference.
HIDDEN_EMITTERS = {"bistro-chalice"}


def replace_child(parent: ElementTree.Element, tag: str, xml: str) -> None:
    for child in parent.findall(tag):
        parent.remove(child)
    parent.append(ElementTree.fromstring(xml))


def upgrade(root: ElementTree.Element) -> None:
    """Rewrites what Mitsuba 3 no longer reads in a file for Mitsuba 0.5. We read the file without these changes."""
    for parent in root.iter():
        for child in list(parent):
            if child.get("name") in ("strictNormals", "extEta"):
                if child.get("name") == "extEta" and float(child.attrib["value"]) != 1:
                    raise ValueError("an extEta other than 1 has no counterpart in Mitsuba 3")
                parent.remove(child)
            elif child.get("name") == "filterType" and child.get("value") != "nearest":
                child.set("value", "bilinear")
            elif child.get("name") == "sigmaA":
                child.set("name", "sigmaT")
            elif child.get("name") == "sigmaS":  # zero, or we would refuse the file
                child.set("name", "albedo")


def turn_off_light_sampling(root: ElementTree.Element) -> None:
    """Gives all of Mitsuba's light samples to a black point light."""
    for emitter in list(root.iter("emitter")):
        ElementTree.SubElement(emitter, "float", name="sampling_weight", value="0")
    root.append(ElementTree.fromstring('<emitter type="point"><float name="intensity" value="0"/></emitter>'))


def write_small_copies(file: Path, folder: Path, width: int, sample_lights: bool) -> tuple[Path, Path]:
    """Our copy and Mitsuba's, which describe the same scene."""
    full_width, full_height = restir.load(file).info["defaults"]["size"]
    height = round(width * full_height / full_width)
    tree = ElementTree.parse(file)
    root = tree.getroot()
    root.insert(0, ElementTree.Element("path", value=str(file.parent)))
    sensor = root.findall("sensor")[0]
    size = f'<integer name="width" value="{width}"/><integer name="height" value="{height}"/>'
    replace_child(sensor, "film", f'<film type="hdrfilm">{size}<rfilter type="box"/></film>')
    replace_child(sensor, "sampler", '<sampler type="independent"/>')
    tree.write(folder / "ours.xml")
    if root.attrib["version"].startswith("0."):
        upgrade(root)
    if not sample_lights:
        turn_off_light_sampling(root)
    tree.write(folder / "theirs.xml")
    return folder / "ours.xml", folder / "theirs.xml"


def least_seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        kept = action()  # freeing it is not part of loading
        best = min(best, time.perf_counter() - start)
        del kept
    return best


def measure(file: Path, width: int, spp: int, runs: int, sample_lights: bool) -> dict[str, Any]:
    """Loading ends, on both sides, when the scene is ready to trace: the acceleration structure counts."""
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = write_small_copies(file, Path(folder), width, sample_lights)
        seconds = [
            least_seconds(lambda: restir.Renderer(restir.load(ours))),
            least_seconds(lambda: mitsuba.load_file(str(theirs))),
        ]
        renderer, loaded = restir.Renderer(restir.load(ours)), mitsuba.load_file(str(theirs))
    stacks: tuple[list[Stack], list[Stack]] = [], []
    for seed in range(runs):
        renderer.reset(seed)
        renderer.step(frames=spp)
        if renderer.stats["non_finite"]:
            raise ArithmeticError(f"{file}: some samples were not finite with seed {seed}")
        stacks[0].append(renderer.image)
        stacks[1].append(np.array(mitsuba.render(loaded, seed=seed, spp=spp))[..., :3])
    return {"ours": np.stack(stacks[0]), "theirs": np.stack(stacks[1]), "seconds": seconds, "spp": spp}


def judge(name: str, measured: dict[str, Any]) -> bool:
    from restir.testing import bias_test  # noqa: PLC0415 (it needs SciPy, and measuring does not)

    result = bias_test(measured["ours"], measured["theirs"], tolerance=0.005)
    ours, theirs = measured["seconds"]
    runs, height, width, _ = measured["ours"].shape
    print(f"{name} ({width}x{height}, {runs} runs of {measured['spp']} spp): {result}")
    print(f"    loads in {1000 * ours:.1f} ms, Mitsuba in {1000 * theirs:.1f} ms: {ours / theirs:.0%}", flush=True)
    return result.passed and bool(ours <= max(theirs / 2, 1e-3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenes", nargs="+", default=[""], metavar="TEXT", help="those whose path holds any TEXT")
    parser.add_argument("--spp", type=int, help="samples a pixel in each run (default: by scene)")
    parser.add_argument("--runs", type=int, default=RUNS, help="independent runs of each renderer, 32 or more")
    parser.add_argument("--width", type=int, default=64, help="of the images")
    parser.add_argument("--always-sample-lights", action="store_true", help="in Mitsuba, despite hidden emitters")
    parser.add_argument("--save", type=Path, metavar="DIR", help="only measure, and keep the runs and both pictures")
    parser.add_argument("--load", type=Path, metavar="DIR", help="only judge what --save kept")
    options = parser.parse_args()
    if options.runs < RUNS:
        parser.error(f"--runs must be {RUNS} or more")

    if options.load:
        verdicts = [judge(file.stem, dict(np.load(file))) for file in sorted(options.load.glob("*.npz"))]
        return 0 if verdicts and all(verdicts) else 1
    if not os.environ.get("RESTIR_SCENES"):
        parser.error("set RESTIR_SCENES to the folder of the public scenes")
    root = Path(os.environ["RESTIR_SCENES"]).absolute()
    files = [file for file in sorted(root.glob("*/mitsuba/*.xml")) if any(text in str(file) for text in options.scenes)]
    if not files:
        parser.error(f"no such Mitsuba scene in {root}")

    mitsuba.set_variant("scalar_rgb")
    passed = True
    for file in files:
        scene = file.parent.parent.name
        sample_lights = options.always_sample_lights or scene not in HIDDEN_EMITTERS
        name = f"{scene}-{file.stem}" + ("" if sample_lights else "-against-bsdf-sampling")
        measured = measure(file, options.width, options.spp or SPP.get(scene, OTHER_SPP), options.runs, sample_lights)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            np.savez(options.save / f"{name}.npz", **measured)
            pair = np.hstack([measured["ours"].mean(axis=0), measured["theirs"].mean(axis=0)])
            restir.write(options.save / f"{name}.png", pair)
            print(f"{name}: saved", flush=True)
        else:
            passed &= judge(name, measured)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
