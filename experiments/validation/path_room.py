"""A small scene with every class of path that reuse must handle, and light tails, for the bias test."""

import math
from typing import Any


def _coarse_ball(radius: float) -> dict[str, Any]:
    """An octahedron with a sphere's normals, so that shading and geometric normals differ widely."""
    normals = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [0, -1, 0], [0, 0, -1]]
    faces = [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]
    positions = [[radius * x for x in normal] for normal in normals]
    return {"type": "mesh", "positions": positions, "normals": normals, "faces": faces}


def path_room(*, moving: bool) -> dict[str, Any]:
    """The camera moves between 0.8 s and 1 s. With `moving`, so do two lights and an occluder, which also grows; one
    light goes out at 0.99 s; and some surfaces are see-through."""

    def between(first: Any, last: Any) -> Any:
        return {"keys": [[0.8, first], [1, last]]} if moving else last

    wall = {"color": [0.75, 0.72, 0.65]}
    checks = {"type": "checkerboard", "a": [0.8, 0.7, 0.6], "b": [0.2, 0.3, 0.5], "uv_scale": 6}
    floor = {"type": "coated_diffuse", "roughness": 0.25, "color": checks}
    tinted = {"type": "dielectric", "absorption": [0.2, 0.8, 1.5]}
    objects = [
        {"type": "rectangle", "size": 6, "facing": [0, 1, 0], "material": floor},
        {"type": "rectangle", "size": [6, 3], "position": [0, 1.5, -1.5], "material": wall},
        {
            "type": "rectangle",
            "size": 3,
            "position": [-2, 1.5, 0],
            "facing": [1, 0, 0],
            "material": {"color": [0.7, 0.1, 0.1]},
        },
        {
            "type": "rectangle",
            "size": [2, 1.6],
            "position": [1.9, 0.8, -0.4],
            "facing": [-1, 0, 0.6],
            "material": {"type": "conductor"},
        },
        {"type": "sphere", "radius": 0.5, "position": [0.8, 0.55, 0.7], "material": tinted},
        {"type": "sphere", "radius": 0.2, "position": [0.8, 0.55, 0.7], "material": wall},
        {
            "type": "sphere",
            "radius": 0.35,
            "position": [-0.3, 0.36, 1.3],
            "material": {"type": "dielectric", "roughness": 0.45},
        },
        {
            "type": "sphere",
            "radius": 0.45,
            "position": [-1.3, 0.45, 0.3],
            "material": {"type": "conductor", "metal": "Cu", "roughness": 0.2},
        },
        {
            **_coarse_ball(0.5),
            "position": [-1, 1.3, -0.9],
            "material": {"type": "principled", "color": [0.2, 0.6, 0.3], "coat": 1},
        },
        {
            "type": "box",
            "size": [0.6, 0.9, 0.6],
            "material": wall,
            "position": between([-0.4, 0.46, -0.4], [0.1, 0.46, -0.4]),
            "rotation": between([0, 0, 0], [0, 35, 0]),
            "scale": between([0.5, 1, 0.7], [1, 1, 1]),
        },
        {
            "type": "rectangle",
            "size": 2.4,
            "facing": [0, -1, 0],
            "emission": [3, 2.7, 2.2],
            "position": between([-0.6, 3, 0.8], [0, 2.9, 0.8]),
        },
        {"type": "sphere", "radius": 0.5, "emission": [0, 0, 5], "position": [2.2, 2.4, 1.5]},
    ]
    sun = [math.cos(1), -1, -0.4]
    lights = [
        {"type": "point", "position": between([-1, 2.2, 2], [-0.6, 2.3, 2]), "intensity": [2, 1.5, 1]},
        {"type": "distant", "irradiance": [0.3, 0.3, 0.2], "direction": sun},
        {"type": "environment", "radiance": [0.1, 0.14, 0.2]},
    ]
    if moving:
        veil = {"color": [0.5, 0.2, 0.2], "transmittance": 0.3, "opacity": 0.5}
        smoke = {"type": "interface", "absorption": [0.3, 0.8, 1.2]}
        objects.append(
            {"type": "rectangle", "size": 1, "position": [-0.6, 1, 0.6], "facing": [0, 1, 0.3], "material": veil}
        )
        objects.append({"type": "box", "size": 0.7, "position": [-1.3, 0.2, 1.3], "material": smoke})
        fading = {"keys": [[0, [3, 2, 1]], [0.99, 0]], "interpolation": "step"}
        lights.append({"type": "point", "position": [0.5, 2, 1.5], "intensity": fading})
    return {
        "camera": {"position": {"keys": [[0.8, [-0.3, 2.1, 4.6]], [1, [0, 2, 4.5]]]}, "target": [0, 0.5, 0], "fov": 34},
        "render": {"size": [32, 24], "max_bounces": 5, "filter": "box"},
        "objects": objects,
        "lights": lights,
    }
