"""Every feature on small and large inputs, through Python and the program. What grows faster than its work shows as a
rising cost for each unit."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import restir

from .frames import GATE

SIZES = [(64, 64), (640, 360), (3840, 2160)]
TRIANGLES = [32, 100_000, 10_000_000]
LIGHTS = [1, 1000, 1_000_000]

type Terrain = tuple[NDArray[np.float32], NDArray[np.uint32]]


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def program(folder: Path, *words: object) -> float:
    command = ["restir", *map(str, words)]
    return seconds_of(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def show(name: str, unit: str, seconds: dict[int, float]) -> None:
    cells = (f"{count:>9}: {took:7.3f} s {took / count * 1e9:8.0f} ns" for count, took in seconds.items())
    print(f"{name:28}{unit:10}", " |".join(cells), flush=True)


def by_size(name: str, action: Callable[[tuple[int, int]], float]) -> None:
    show(name, "pixels", {size[0] * size[1]: action(size) for size in SIZES})


def integrators(device: str, folder: Path) -> None:
    """One frame from nothing, with the scene's loading."""
    for integrator in restir.integrators():
        scene = restir.example("room" if integrator.startswith("tof_") else "lantern-court")
        settings: dict[str, Any] = GATE if integrator.startswith("tof_") else {}
        settings = settings | ({"preset": "realtime"} if "restir" in integrator else {})
        job = {"scene": str(scene), "integrator": integrator, "settings": settings, "spp": 1, "device": device}
        job |= {"max_bounces": 3, "quiet": True}

        def in_python(size: tuple[int, int], job: dict[str, Any] = job) -> float:
            return seconds_of(lambda: restir.render(job, size=size))

        by_size(f"{integrator}, Python", in_python)
        (folder / "job.json").write_text(json.dumps(job))
        if integrator in ("path", "restir_di"):
            by_size(
                f"{integrator}, program",
                lambda size: program(folder, "render", "job.json", "--size", f"{size[0]}x{size[1]}"),
            )


def images(device: str, folder: Path) -> None:
    scene = restir.load(restir.example("lantern-court"))
    renderers = {size: restir.Renderer(scene, size=size, max_bounces=1, device=device) for size in SIZES}
    for renderer in renderers.values():
        renderer.step()
    pictures = {size: np.asarray(renderer.image) for size, renderer in renderers.items()}

    def timed(name: str, action: Callable[[tuple[int, int]], object]) -> None:
        by_size(name, lambda size: seconds_of(partial(action, size)))

    def aov(name: str, size: tuple[int, int]) -> None:
        renderers[size].aov(name)

    def write(suffix: str, size: tuple[int, int]) -> None:
        restir.write(folder / f"{size[0]}.{suffix}", pictures[size])

    def reconstruction(keys: dict[str, Any], size: tuple[int, int]) -> float:
        renderer = restir.Renderer(scene, size=size, max_bounces=0, device=device, **keys)
        renderer.step()
        return float(renderer.stats["reconstruction_seconds"])

    for name in renderers[SIZES[0]].aov_names:
        timed(f"AOV {name}", partial(aov, name))
    for suffix in ("exr", "npy", "png", "jpg"):
        timed(f"write .{suffix}", partial(write, suffix))
    timed("read .exr", lambda size: restir.read(folder / f"{size[0]}.exr"))
    timed("metrics, Python", lambda size: restir.metrics(pictures[size], pictures[size][::-1]))
    by_size("metrics, program", lambda size: program(folder, "diff", f"{size[0]}.exr", f"{size[0]}.npy"))
    ways: list[dict[str, Any]] = [{"denoise": "temporal"}, {"upscale": 2}, {"denoise": "oidn"}]
    for keys in ways:
        by_size(json.dumps(keys), partial(reconstruction, keys))


def reports(device: str, folder: Path) -> None:
    def harness(size: tuple[int, int]) -> float:
        scene = {"scene": str(restir.example("lantern-court")), "size": size, "max_bounces": 0}
        study = {"scenes": [scene], "methods": [{"integrator": "direct"}], "seeds": 2, "reference": {"spp": 2}}
        study["protocol"] = {"type": "offline", "spp": 1, "points": 1}
        (folder / "study.json").write_text(json.dumps(study))
        whole = program(folder, "compare", "study.json", "--fresh", "--device", device, "-o", size[0])
        return whole - float(restir.load_results(folder / str(size[0])).data["rendering_seconds"])

    by_size("compare, less rendering", harness)
    by_size("report", lambda size: program(folder, "report", size[0]))


def terrain(triangles: int) -> Terrain:
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    points = np.stack([x, 0.05 * np.sin(40 * x) * np.cos(31 * z), z], -1).reshape(-1, 3)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return points.astype(np.float32), (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3).astype(
        np.uint32
    )


def lines(form: str, rows: NDArray[Any]) -> str:
    return (form * len(rows)) % tuple(rows.ravel().tolist())


def write_terrain(folder: Path, mesh: Terrain) -> dict[str, Path]:
    points, faces = mesh
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element face {len(faces)}\nproperty list uchar uint vertex_indices\nend_header\n"
    records = np.hstack([np.full((len(faces), 1), 3, np.uint8), faces.view(np.uint8)])
    (folder / "terrain.ply").write_bytes(header.encode() + points.tobytes() + records.tobytes())
    (folder / "terrain.bin").write_bytes(points.tobytes() + faces.tobytes())
    views = [{"byteLength": points.nbytes}, {"byteOffset": points.nbytes, "byteLength": faces.nbytes}]
    gltf = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(points), "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": faces.size, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0} | view for view in views],
        "buffers": [{"uri": "terrain.bin", "byteLength": points.nbytes + faces.nbytes}],
    }
    mitsuba_shape = '<shape type="ply"><string name="filename" value="terrain.ply"/></shape>'
    texts = {
        "gltf": json.dumps(gltf),
        "pbrt": 'WorldBegin\nShape "plymesh" "string filename" "terrain.ply"',
        "xml": f'<scene version="3.0.0">{mitsuba_shape}</scene>',
        "obj": lines("v %.6f %.6f %.6f\n", points) + lines("f %d %d %d\n", faces + 1),
    }
    for suffix, text in texts.items():
        (folder / f"terrain.{suffix}").write_text(text)
    return {suffix: folder / f"terrain.{suffix}" for suffix in texts}


def scenes(device: str, folder: Path) -> None:
    """To the first pixel."""
    flags = ["--size", "64x64", "--spp", 1, "--device", device]
    seconds: dict[str, dict[int, float]] = {}
    for count in TRIANGLES:
        for suffix, file in write_terrain(folder, terrain(count)).items():
            seconds.setdefault(suffix, {})[count] = program(folder, "render", file, *flags)
    for suffix, times in seconds.items():
        show(f".{suffix}, program", "triangles", times)


def lights(device: str, _folder: Path) -> None:
    """Point lights over a floor, to the first pixel."""
    keys: dict[str, Any] = {"size": (64, 64), "spp": 1, "device": device, "integrator": "restir_di", "quiet": True}
    seconds = {}
    for count in LIGHTS:
        places = np.random.default_rng(0).uniform([-5, 0.1, -5], [5, 2, 5], (count, 3)).tolist()
        scene = {
            "camera": {"position": [0, 4, 8], "target": [0, 0, 0]},
            "objects": [{"type": "rectangle", "size": 10, "facing": [0, 1, 0]}],
            "lights": [{"type": "point", "position": place} for place in places],
        }
        seconds[count] = seconds_of(partial(restir.render, scene, **keys))
    show("restir_di, Python", "lights", seconds)


def wide(device: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for part in (images, reports, scenes, lights, integrators):
            part(device, Path(folder))
