"""Error and flicker on the marbles sequence with and without reconstruction, and whether its small lights survive.

Fireflies are the pixels that their own light dominates. Reflections are the pixels of glass and polished metal that
are far brighter than those around them, in the reference. Each method's light in those very pixels is given as a share
of the reference's, so blur counts as loss.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import restir
from restir._statistics import LUMINANCE
from restir.studies.tables import figures

VARIANTS: dict[str, dict[str, object]] = {
    "none": {},
    "oidn": {"denoise": "oidn"},
    "temporal": {"denoise": "temporal"},
    "temporal, upscale 2": {"denoise": "temporal", "upscale": 2},
}
LEAST_SHARE = 0.8


def light_masks(scene: restir.Scene, truth: restir.Picture, device: str) -> dict[str, NDArray[np.bool_]]:
    assert truth.times is not None
    size = (truth.shape[2], truth.shape[1])
    names = scene.info["material_names"]
    specular = [number for number, name in enumerate(names) if name.startswith(("glass", "steel", "gold"))]
    camera = restir.Renderer(scene, size=size, max_bounces=0, device=device)
    fireflies, reflections = [], []
    for time, image in zip(truth.times, np.asarray(truth) @ LUMINANCE, strict=True):
        camera.step(time, frames=64)
        direct, around = np.asarray(camera.image) @ LUMINANCE, ndimage.median_filter(image, 5)
        fireflies.append((direct > 1) & (direct > image / 2))
        reflections.append(np.isin(camera.aov("material"), specular) & (direct < 0.1) & (image > 4 * around))
    return {"fireflies": np.array(fireflies), "reflections": np.array(reflections)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--integrator", default="restir_pt")
    parser.add_argument("--scene", type=Path, help="in place of the bundled marbles")
    parser.add_argument("--width", type=int, default=320)
    parser.add_argument("--frames", type=int, default=3)
    parser.add_argument("--reference-spp", type=int, default=128)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="keep the report there")
    options = parser.parse_args()
    file = options.scene or restir.example("marbles")
    entry = {"name": "Marbles", "scene": file, "size": [options.width, options.width * 9 // 16], "start": 9}
    study = {
        "scenes": [entry | {"frames": options.frames}],
        "methods": [{"name": name, "integrator": options.integrator} | keys for name, keys in VARIANTS.items()],
        "protocol": {"type": "realtime", "history": 10, "spp": 1, "points": 1},
        "reference": {"spp": options.reference_spp, "settings": {"preset": "glass", "light_sampler": "grid"}},
        "metric": "display_mse",
        "seeds": 2,
    }
    results = restir.compare(study, options.output, device=options.device)
    truth = results.sequence("Marbles")
    masks = light_masks(restir.load(file), truth, options.device)

    print(
        "| Reconstruction | Frame | `display_mse` | `flip` | `flicker` | Fireflies | Reflections |\n|---|" + "--:|" * 6
    )
    passed = True
    for row in results.rows:
        frames, plain = (results.sequence("Marbles", name) for name in (row["method"], "none"))
        shares = [float(frames[mask].sum() / truth[mask].sum()) for mask in masks.values()]
        cells = [f"{1e3 * row['seconds']:.0f} ms", *(figures(row[key]) for key in ("display_mse", "flip", "flicker"))]
        print(f"| {row['method']} | " + " | ".join([*cells, *(f"{share:.0%}" for share in shares)]) + " |")
        # What the integrator itself did not find in these frames, no filter can keep.
        found = [min(1, float(plain[mask].sum() / truth[mask].sum())) for mask in masks.values()]
        passed &= all(share > LEAST_SHARE * most for share, most in zip(shares, found, strict=True))
        only_denoises = list(VARIANTS[row["method"]]) == ["denoise"]  # Upscaling is there to save time.
        passed &= not only_denoises or min(row["ratios"]["display_mse"], row["ratios"]["flicker"]) > 1
    floor = results.data["scenes"][0]["reference"]["noise"]["all"]
    print(f"The reference's noise: display_mse {floor['display_mse']:.3g}, flicker {floor['flicker']:.3g}.")
    print(", ".join(f"{int(mask.sum())} pixels of {name}" for name, mask in masks.items()))
    sys.exit(0 if passed else "A reconstruction lost small lights, or a denoiser did not lower error and flicker.")


if __name__ == "__main__":
    main()
