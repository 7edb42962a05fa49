"""What only a GPU can show of long runs: a killed render resumes, and a full card gives a message and then recovers.

The second takes nearly all of the card's memory for a moment, so run it while nothing else uses the card.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import restir
from validation.path_room import path_room

WARM: dict[str, Any] = {"size": [640, 360], "history": 8, "spp": 100, "start": 0.7}
BINS = {"histogram.start": 5, "histogram.end": 9, "histogram.bins": 3, "walks": 2}
JOBS = {
    "path": WARM | {"spp": 1000},
    "restir_di": WARM | {"spp": 400},
    "restir_pt": WARM,
    "tof_restir": WARM | {"settings": BINS},
}
LEFT_FREE = 200 << 20


def resumes(integrator: str, device: str, folder: Path) -> tuple[bool, str]:
    """A GPU adds in no fixed order, so the images need only be far nearer than those of two seeds."""
    job = folder / "job.json"
    job.write_text(json.dumps({"scene": path_room(moving=True), "integrator": integrator, **JOBS[integrator]}))

    def command(name: str, *options: str) -> list[str]:
        return ["restir", "render", str(job), "--device", device, "-o", str(folder / f"{name}.npy"), *options]

    with subprocess.Popen(command("pieces", "--checkpoint", "1e-9"), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(folder.glob("*.checkpoint")):
            time.sleep(0.001)
        process.kill()
    runs = (command("pieces"), command("whole"), command("other", "--seed", "1"))
    said, _, _ = (subprocess.run(words, check=True, capture_output=True, text=True).stderr for words in runs)
    pieces, whole, other = (np.load(folder / f"{name}.npy") for name in ("pieces", "whole", "other"))
    resumed, reseeded = (float(np.abs(image - whole).mean()) for image in (pieces, other))
    detail = f"resuming changes it by {resumed:.2g}, a seed by {reseeded:.2g}"
    return "resuming" in said and resumed < 0.01 * reseeded, detail


@contextmanager
def full_card() -> Iterator[None]:
    """Through the driver, in the context that a render has made current."""
    driver = ctypes.CDLL("libcuda.so.1")
    free, total, taken = ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_uint64()
    if driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) or driver.cuMemAlloc_v2(
        ctypes.byref(taken), ctypes.c_size_t(free.value - LEFT_FREE)
    ):
        raise RuntimeError("could not fill the card")
    try:
        yield
    finally:
        driver.cuMemFree_v2(taken)


def recovers(device: str) -> tuple[bool, str]:
    def render(size: tuple[int, int]) -> bool:
        renderer = restir.Renderer(restir.load(path_room(moving=False)), "restir_pt", size=size, device=device)
        renderer.step()
        return bool(renderer.image.mean() > 0)

    render((64, 36))
    said = ""
    with full_card():
        try:
            render((3840, 2160))
        except (restir.InputError, RuntimeError, MemoryError) as error:
            said = str(error)
    return "memory" in said and render((3840, 2160)), said


def checks(device: str) -> Iterator[tuple[str, bool, str]]:
    for integrator in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            yield integrator, *resumes(integrator, device, Path(folder))
    if device != "cpu":
        yield "full card", *recovers(device)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    options, _ = parser.parse_known_args()
    failures = 0
    for name, passed, detail in checks(options.device):
        failures += not passed
        print(f"{'pass' if passed else 'FAIL'} {name}: {detail}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
