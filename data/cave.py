"""Writes the crystal cave, with any number of lights.

    scripts/restir --python data/cave.py 10000 -o cave.json [--still]

192 of the lights are the faces of 16 glowing crystals. The others are motes: small spheres of light that drift near the
walls. Their total power does not depend on their number. The camera walks up the cave for 10 seconds.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Values = NDArray[np.float64]

LENGTH = 40.0
CRYSTALS = 16
CRYSTAL_LIGHTS = 12 * CRYSTALS
MOTE_INTENSITY = 140.0
PALETTE = np.array([[0.25, 0.8, 1.0], [0.65, 0.4, 1.0], [1.0, 0.62, 0.25], [0.35, 1.0, 0.6]])


def axis(z: Values) -> Values:
    """The cave's winding centre line."""
    return np.stack([1.6 * np.sin(0.21 * z), 0.3 * np.sin(0.3 * z), -z], axis=-1)


def wall(z: Values, angle: Values, inset: Values | float = 0.0) -> Values:
    """A point of the wall, or `inset` in from it. An angle of 0 is straight down."""
    bumps = 0.45 * np.sin(3 * angle + 0.9 * z) * np.sin(0.7 * z + 1) + 0.22 * np.sin(7 * angle - 1.7 * z)
    bumps += 0.1 * np.sin(13 * angle + 2 * np.sin(2.3 * z)) * np.sin(3.1 * z)
    closing = np.sqrt(np.clip(np.minimum(z, LENGTH - z) / 2.5, 0, 1))
    radius = np.maximum((4.0 + 0.7 * np.sin(0.45 * z) + bumps) * closing - inset, 0)
    squash = np.where(np.cos(angle) > 0, 0.5, 0.85)
    offset: Values = np.stack([radius * np.sin(angle), -radius * squash * np.cos(angle), 0 * z], axis=-1)
    return axis(z) + offset


def listed(values: Values) -> Any:
    return np.round(values, 3).tolist()


def tube(points: Values) -> dict[str, Any]:
    """A mesh from rings of points."""
    rings, around, _ = points.shape
    faces = [
        [r * around + i, r * around + (i + 1) % around, (r + 1) * around + (i + 1) % around, (r + 1) * around + i]
        for r in range(rings - 1)
        for i in range(around)
    ]
    return {"positions": listed(points.reshape(-1, 3)), "faces": faces}


def spike(radii: list[float], heights: list[float], sides: int) -> dict[str, Any]:
    """A mesh around +z."""
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rings = [
        np.stack([r * np.cos(turn), r * np.sin(turn), h + 0 * turn], axis=-1)
        for r, h in zip(radii, heights, strict=True)
    ]
    return tube(np.array(rings))


def tint(z: Values, angle: Values, spread: Values) -> Values:
    """Colours change from one stretch of wall to the next, and a little from light to light."""
    place = (0.22 * z + 0.7 * np.sin(angle + 0.3 * z) + spread) % len(PALETTE)
    blend = (place % 1)[..., None]
    colors: Values = PALETTE[place.astype(int)] * (1 - blend) + PALETTE[(place.astype(int) + 1) % len(PALETTE)] * blend
    return colors


def growths(random: np.random.Generator) -> list[dict[str, Any]]:
    """Stalactites, stalagmites and crystals, standing on the wall."""
    objects: list[dict[str, Any]] = []

    def grow(mesh: str, angle: float, scale: list[float], lean: float, **keys: Any) -> tuple[Values, Values]:
        z, turn = np.array(random.uniform(6, LENGTH - 3)), np.array(angle)
        inward = np.array([0, np.sign(np.cos(angle)), 0]) if mesh == "spike" else axis(z) - wall(z, turn)
        facing = inward / np.linalg.norm(inward) + lean * random.normal(size=3)
        pose = {"position": listed(wall(z, turn, -0.15)), "facing": listed(facing), "scale": listed(np.array(scale))}
        objects.append({"type": "mesh", "mesh": mesh, **pose, **keys})
        return z, turn

    for _ in range(90):
        width = random.uniform(0.15, 0.4)
        angle = (
            random.choice([-1, 1]) * random.uniform(0.4, 0.9)
            if random.random() < 0.45
            else np.pi + random.uniform(-0.9, 0.9)
        )
        grow("spike", angle, [width, width, random.uniform(0.8, 2.2)], 0.04, material="rock")
    for _ in range(110):
        size = random.uniform(0.4, 1.1)
        grow("crystal", random.uniform(-2, 2), [size] * 3, 0.3, material="quartz")
    for _ in range(CRYSTALS):
        size = random.uniform(0.6, 1.0)
        z, turn = grow("ember", random.uniform(-1.7, 1.7), [size] * 3, 0.25, material="quartz")
        objects[-1]["emission"] = listed(2.5 * tint(z, turn, np.array(0.0)))
    return objects


def motes(count: int, moving: bool, random: np.random.Generator) -> list[dict[str, Any]]:
    """Half of them gather in swarms."""
    z, angle = random.uniform(3, LENGTH - 3, count), random.uniform(0, 2 * np.pi, count)
    swarm = np.arange(0, count, 2)
    z[swarm] = np.clip(4 + (swarm * 0.5 % 29) * 1.13 + random.normal(0, 0.5, len(swarm)), 3, LENGTH - 3)
    angle[swarm] = (swarm * 0.5 % 29) * 2.4 + random.normal(0, 0.16, len(swarm))
    brightness = random.lognormal(-0.5, 1, count)[:, None] * MOTE_INTENSITY / max(count, 1)
    colors = tint(z, angle, random.normal(0, 0.25, count)) * brightness
    homes = wall(z, angle, random.uniform(0.45, 1.1, count))
    paths = listed(homes[:, None] + random.uniform(-0.25, 0.25, (count, 6, 3)) if moving else homes)
    return [
        {
            "type": "point",
            "position": {"keys": [[2 * i, point] for i, point in enumerate(path)]} if moving else path,
            "intensity": [float(f"{channel:.3g}") for channel in color],
            "size": 0.02,
        }
        for path, color in zip(paths, colors.tolist(), strict=True)
    ]


def cave(lights: int, moving: bool = True) -> dict[str, Any]:
    """The native scene."""
    if lights < CRYSTAL_LIGHTS:
        raise ValueError(f"the crystals alone are {CRYSTAL_LIGHTS} lights")
    z, angle = np.meshgrid(np.linspace(0, LENGTH, 81), np.linspace(0, 2 * np.pi, 48, endpoint=False), indexing="ij")
    times = np.linspace(0, 10, 6)
    hexagon = np.linspace(0, 2 * np.pi, 6, endpoint=False)
    girdle = np.stack([0.17 * np.cos(hexagon), 0.17 * np.sin(hexagon), 0.75 + 0 * hexagon], axis=-1)
    ember = {
        "positions": [*listed(girdle), [0, 0, 1.2], [0, 0, -0.3]],
        "faces": [face for i in range(6) for face in ([i, (i + 1) % 6, 6], [(i + 1) % 6, i, 7])],
    }

    def walk(start: float) -> dict[str, Any]:
        return {"keys": [[time, listed(axis(np.array(start + time)))] for time in times.tolist()]}

    return {
        "camera": {"position": walk(4), "target": walk(10), "fov": 55},
        "render": {"size": [1280, 720], "max_bounces": 1},
        "materials": {
            "rock": {"type": "coated_diffuse", "color": [0.5, 0.45, 0.42], "roughness": 0.55},
            "quartz": {"type": "coated_diffuse", "color": [0.7, 0.72, 0.8], "roughness": 0.3},
        },
        "meshes": {
            "spike": spike([1, 0.6, 0.4, 0.22, 0.02], [0, 0.2, 0.45, 0.75, 1], 9),
            "crystal": spike([0.13, 0.16, 0.001], [0, 0.8, 1.1], 6),
            "ember": ember,
        },
        "objects": [{"type": "mesh", **tube(wall(z, angle)), "material": "rock"}, *growths(np.random.default_rng(1))],
        "lights": motes(lights - CRYSTAL_LIGHTS, moving, np.random.default_rng(2)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lights", type=int)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--still", action="store_true", help="the lights stay where they are")
    options = parser.parse_args()
    try:
        options.output.write_text(json.dumps(cave(options.lights, not options.still), separators=(",", ":")) + "\n")
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
