"""Where the benchmarks find their scenes."""

import os
import sys
from pathlib import Path

BISTRO = "bistro-chalice/mitsuba/scene_no_envmap.xml"


def public_scene(name: str) -> Path:
    if not os.environ.get("RESTIR_SCENES"):
        sys.exit("set RESTIR_SCENES to the folder of the public scenes")
    return Path(os.environ["RESTIR_SCENES"]) / name
