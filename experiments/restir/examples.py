"""The scenes, studies and notebooks that come with restir."""

from pathlib import Path

import _restir

_FOLDERS = {"data": "**/*.json", "experiments/studies": "*.json", "experiments/notebooks": "*.ipynb"}


def examples() -> dict[str, Path]:
    """Every bundled file, by its name. Where a study and a scene share one, the study's is "studies/NAME"."""
    package = Path(__file__).resolve().parent
    root = package / "bundled" if (package / "bundled").is_dir() else package.parents[1]
    found: dict[str, Path] = {}
    for folder, pattern in _FOLDERS.items():
        for file in sorted((root / folder).glob(pattern)):
            found[f"{file.parent.name}/{file.stem}" if file.stem in found else file.stem] = file
    return found


def example(name: str) -> Path:
    """The path of a bundled scene, study or notebook, such as "lantern-court" or "quickstart"."""
    known = examples()
    if name not in known:
        raise _restir.InputError(f"unknown example {name!r}; there are: {', '.join(known)}")
    return known[name]


def find_study(name: Path) -> Path:
    """The file of this name if there is one, and otherwise the bundled study."""
    studies = {file.stem: file for file in examples().values() if file.parent.name == "studies"}
    return name if name.is_file() else studies.get(str(name), name)
