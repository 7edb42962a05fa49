"""A sequence of every method, side by side."""

import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from ...arrays import shown, to_bytes
from ..transient import LABEL_HEIGHT, NARROWEST_TILE, caption
from .view import SceneView


def side_by_side(view: SceneView) -> bytes | None:
    """As WebM. None without ffmpeg."""
    if not (ffmpeg := shutil.which("ffmpeg") or shutil.which("ffmpeg", path=Path(sys.prefix) / "bin")):
        return None
    job, owners = view.scene["job"], view.owners
    zoom = math.ceil(NARROWEST_TILE / job["size"][0])
    width, height = job["size"][0] * zoom, job["size"][1] * zoom + LABEL_HEIGHT
    columns = len(owners) if len(owners) <= 3 else math.ceil(math.sqrt(len(owners)))
    canvas = np.zeros((math.ceil(len(owners) / columns) * height, columns * width, 3), np.uint8)
    tiles = [canvas[n // columns * height :, n % columns * width :][:height, :width] for n in range(len(owners))]
    for tile, (label, _) in zip(tiles, owners, strict=True):
        tile[:LABEL_HEIGHT] = caption([label], width)

    with tempfile.TemporaryDirectory() as folder:
        raw, video = Path(folder, "frames"), Path(folder, "video.webm")
        with raw.open("wb") as stream:
            for frame in range(job["frames"]):
                for tile, (_, owner) in zip(tiles, owners, strict=True):
                    image = to_bytes(shown(view.radiance(owner["sequence"][frame]), job["display"]))
                    tile[LABEL_HEIGHT:] = image.repeat(zoom, axis=0).repeat(zoom, axis=1)
                stream.write(canvas.data)
        source = f"-f rawvideo -pix_fmt rgb24 -s {canvas.shape[1]}x{canvas.shape[0]} -r {job['fps']}"
        # Noise is what is being compared, so the quality is high and no frame is smoothed over time.
        codec = "-c:v libvpx-vp9 -crf 12 -b:v 0 -deadline realtime -cpu-used 8 -pix_fmt yuv420p -fflags +bitexact"
        command = [ffmpeg, "-v", "error", *source.split(), "-i", str(raw), *codec.split(), str(video)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"ffmpeg could not encode the video: {done.stderr.strip()}")
        return video.read_bytes()
