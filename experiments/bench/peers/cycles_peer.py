"""Cycles, in a process of its own, in each configuration that may be its best."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import restir

from .race import Image, Render

CONFIGURATIONS = {
    "light tree": {"use_light_tree": True},
    "no light tree": {"use_light_tree": False},
}


@contextmanager
def started(environment: Path, folder: Path, job: dict[str, Any]) -> Iterator[dict[str, Render]]:
    reading, writing = os.pipe()
    command: list[str | Path] = [
        environment / "bin/python",
        "-I",
        Path(__file__).with_name("cycles_worker.py"),
        str(writing),
    ]
    variables = os.environ | {"LD_LIBRARY_PATH": str(environment / "lib")}
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=variables, pass_fds=[writing], text=True
        ) as worker,
        os.fdopen(reading) as answers,
    ):
        os.close(writing)
        print(json.dumps(job), file=worker.stdin, flush=True)

        def renderer(settings: dict[str, Any]) -> Render:
            def render(spp: int, seed: int) -> tuple[Image, float]:
                output = str(folder / "cycles.exr")
                request = {"settings": settings, "spp": spp, "seed": seed, "output": output}
                print(json.dumps(request), file=worker.stdin, flush=True)
                answer = answers.readline()
                if not answer:
                    raise RuntimeError(f"Cycles stopped on {job['file']}")
                return np.asarray(restir.read(output)), float(answer)

            return render

        yield {name: renderer(settings) for name, settings in CONFIGURATIONS.items()}
