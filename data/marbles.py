"""Writes the marbles scene.

    scripts/restir --python data/marbles.py -o data/marbles.json

A wooden table at night holds a porcelain dish, 26 glass marbles (8 with cat's-eye cores) and 5 metal balls. 520
fireflies drift over it for 12 seconds. 24 glow from the start, and the others wake between 2 and 8 seconds.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Values = NDArray[np.float64]

MARBLE = 0.1
DISH_FLOOR = 0.04
FIREFLIES, EARLY_FIREFLIES = 520, 24
FIREFLY_RADIUS, FIREFLY_RADIANCE = 0.008, 260.0
TINTS = [[0, 0, 0], [5, 1.5, 0.4], [0.5, 3, 7], [4, 0.6, 3], [0.4, 5, 5]]
CORES = [[0.85, 0.12, 0.05], [0.1, 0.25, 0.85], [0.9, 0.7, 0.08], [0.1, 0.7, 0.25]]


def listed(values: Values, digits: int = 3) -> Any:
    return np.round(values, digits).tolist()


def sheet(points: Values) -> dict[str, Any]:
    """A smooth-shaded mesh from a grid of points."""
    rows, columns, _ = points.shape
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    corners = [r * columns + c for r in range(rows - 1) for c in range(columns - 1)]
    faces = [[i, i + columns, i + columns + 1, i + 1] for i in corners]
    return {"positions": listed(points.reshape(-1, 3), 4), "normals": listed(normals.reshape(-1, 3)), "faces": faces}


def table(random: np.random.Generator) -> dict[str, Any]:
    """Planks along x, with their grain in the vertex colours."""
    z, x = np.meshgrid(np.linspace(-3, 2.2, 209), np.linspace(-4.5, 4.5, 13), indexing="ij")
    plank = random.uniform(0.8, 1.15, 16)[((z + 3) / 0.65).astype(int)]
    grain = np.sin(43 * z + 2.5 * np.sin(0.9 * x + 5 * z)) * 0.14 + random.normal(0, 0.08, (len(z), 1))
    seam = np.where(np.arange(len(z))[:, None] % 26 == 0, 0.3, 1)
    colors = (plank * (1 + grain) * seam)[..., None] * [0.42, 0.23, 0.11]
    mesh = sheet(np.stack([x, 0 * x, z], axis=-1))
    del mesh["normals"]
    return {"type": "mesh", "material": "wood", **mesh, "colors": listed(colors.reshape(-1, 3), 2)}


def dish() -> dict[str, Any]:
    rise = np.linspace(0, 1, 8)[1:]
    inside = [(0.001, DISH_FLOOR), (0.6, DISH_FLOOR), (0.66, DISH_FLOOR)]
    inside += list(zip(0.66 + 0.36 * rise, DISH_FLOOR + 0.15 * rise**1.8, strict=True))
    radius, height = np.array([*inside, (1.04, 0.19), (1.045, 0.17), (0.95, 0.09), (0.8, 0.025), (0.7, 0.001)]).T
    angle = np.linspace(0, 2 * np.pi, 73)[:, None]
    points = np.stack([radius * np.cos(angle), height + 0 * angle, radius * np.sin(angle)], axis=-1)
    return {"type": "mesh", "material": "porcelain", **sheet(points)}


def vane() -> dict[str, Any]:
    """A twisted leaf, which fits inside a unit sphere."""
    along, across = np.meshgrid(np.linspace(-0.82, 0.82, 17), np.linspace(-1, 1, 3), indexing="ij")
    width = across * (0.03 + 0.45 * np.cos(along / 0.82 * np.pi / 2))
    return sheet(np.stack([width * np.cos(2 * along), along, width * np.sin(2 * along)], axis=-1))


def balls(random: np.random.Generator) -> list[dict[str, Any]]:
    metals = [("steel", 0.2, -1.45, 0.3), ("gold", 0.13, 1.3, 0.75), ("steel", 0.1, 0.3, 1.3)]
    metals += [("brushed_copper", 0.22, 1.55, -0.45), ("brushed_steel", 0.14, -0.85, 1.15)]
    objects = [{"type": "sphere", "radius": r, "position": [x, r + 0.001, z], "material": m} for m, r, x, z in metals]
    taken = [(r, x, z) for _, r, x, z in metals]
    for number in range(26):
        in_dish = number < 12
        while True:
            x, z = random.uniform([-1.9, -1.3], [1.9, 1.45])
            free = all(np.hypot(x - u, z - v) > r + 1.15 * MARBLE for r, u, v in taken)
            if free and (np.hypot(x, z) < 0.56 if in_dish else np.hypot(x, z) > 1.18):
                break
        taken.append((MARBLE, x, z))
        position = listed(np.array([x, MARBLE + 0.001 + (DISH_FLOOR if in_dish else 0), z]))
        has_core = number % 3 == 0 and number < 24
        glass = f"glass_{0 if has_core else number % len(TINTS)}"
        objects.append({"type": "sphere", "radius": MARBLE, "position": position, "material": glass})
        if has_core:
            pose = {"position": position, "scale": MARBLE, "rotation": listed(random.uniform(0, 360, 3), 0)}
            objects.append({"type": "mesh", "mesh": "vane", "material": f"core_{number % len(CORES)}", **pose})
    return objects


def fireflies(random: np.random.Generator) -> list[dict[str, Any]]:
    times = np.arange(0, 13, 1.5)
    objects = []
    for number in range(FIREFLIES):
        home = random.uniform([-2.8, 0, -2.6], [2.8, 1, 1.7])
        home[1] = 0.62 + 1.3 * home[1] ** 1.6
        sway = np.sin(times[:, None] * random.uniform(0.4, 0.9, 3) + random.uniform(0, 7, 3)) * [0.35, 0.14, 0.35]
        path = [[time, place] for time, place in zip(times.tolist(), listed(home + sway, 2), strict=True)]
        wakes = round(float(random.uniform(2, 7.5)), 2)
        warmth = random.uniform(0, 1)
        color = np.array([0.75 + 0.25 * warmth, 1 - 0.25 * warmth, 0.2]) * FIREFLY_RADIANCE * random.uniform(0.5, 1.5)
        emission: dict[str, Any] = {"radiance": listed(color, 0)}
        if number >= EARLY_FIREFLIES:
            emission["scale"] = {"keys": [[wakes, 0], [round(wakes + 0.5, 2), 1]]}
        pose = {"position": {"keys": path, "interpolation": "cubic"}}
        objects.append(
            {"type": "sphere", "radius": FIREFLY_RADIUS, "material": "firefly", "emission": emission, **pose}
        )
    return objects


def marbles() -> dict[str, Any]:
    random = np.random.default_rng(6)
    materials: dict[str, Any] = {
        "wood": {"type": "coated_diffuse", "roughness": 0.4, "color": {"type": "vertex_color"}},
        "porcelain": {"type": "coated_diffuse", "color": [0.86, 0.87, 0.88]},
        "steel": {"type": "conductor", "metal": "Al"},
        "gold": {"type": "conductor", "metal": "Au"},
        "brushed_copper": {"type": "conductor", "metal": "Cu", "roughness": 0.35},
        "brushed_steel": {"type": "conductor", "metal": "Al", "roughness": 0.22},
        "firefly": {"color": 0.05},
    }
    materials |= {f"glass_{i}": {"type": "dielectric", "absorption": tint} for i, tint in enumerate(TINTS)}
    materials |= {f"core_{i}": {"color": color} for i, color in enumerate(CORES)}
    return {
        "camera": {
            "position": {"keys": [[0, [-0.5, 1.5, 3.7]], [12, [0.4, 1.35, 3.5]]]},
            "target": [0, 0.3, 0],
            "fov": 35,
        },
        "render": {"size": [1280, 720], "max_bounces": 8, "filter": "box"},
        "materials": materials,
        "meshes": {"vane": vane()},
        "objects": [table(random), dish(), *balls(random), *fireflies(random)],
        "lights": [{"type": "environment", "name": "night", "radiance": [0.004, 0.007, 0.016]}],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.parse_args().output.write_text(json.dumps(marbles(), separators=(",", ":")) + "\n")
