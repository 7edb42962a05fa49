"""A glass ball just above a floor, under a square light, seen from the side so that its shadow fills the image."""

from typing import Any

import numpy as np


def smooth_ball(rings: int) -> dict[str, Any]:
    """A unit sphere of triangles, with a sphere's normals."""
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1), indexing="ij"
    )
    points = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1).reshape(-1, 3)
    row = 2 * rings + 1
    faces = [[i, i + 1, i + row + 1, i + row] for i in range(rings * row) if i % row != row - 1]
    return {"type": "mesh", "positions": points.round(6).tolist(), "normals": points.round(6).tolist(), "faces": faces}


def glass_ball(*, mesh: bool = False, light_size: float = 1.0, moving: bool = False) -> dict[str, Any]:
    """The light's power does not depend on its size. With a size of 0 it is a point."""
    height = {"keys": [[0.8, [-4.4, 5, 0.3]], [1, [-4, 5, 0]]]} if moving else [-4, 5, 0]
    ball = smooth_ball(12) if mesh else {"type": "sphere"}
    objects = [
        {"type": "rectangle", "size": 12, "facing": [0, 1, 0], "material": {"color": 0.7}},
        {**ball, "position": [0, 1.3, 0], "material": {"type": "dielectric", "absorption": [0, 0.05, 0.15]}},
    ]
    lights = []
    if light_size > 0:
        panel = {"type": "rectangle", "size": light_size, "facing": [4, -3.7, 0], "emission": 40 / light_size**2}
        objects.append({**panel, "position": height, "material": {"color": 0}})
    else:
        lights.append({"type": "point", "position": height, "intensity": 40})
    return {
        "camera": {"position": [6.5, 4, 0], "target": [1.7, 0, 0], "fov": 22},
        "render": {"size": [32, 24], "max_bounces": 4, "filter": "box"},
        "objects": objects,
        "lights": lights,
    }
