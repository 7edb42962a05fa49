"""Follows docs/tutorial.md in a copy of the checkout: adds its files, builds, and runs its commands and its Python."""

import argparse
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_LINES = 100


def blocks(language: str) -> list[tuple[str, str]]:
    """Each block of code, with the name of the file above it if there is one."""
    page = (ROOT / "docs/tutorial.md").read_text()
    return re.findall(rf"(?ms)^(?:`([^`\n]+)`\n\n)?```{language}\n(.*?)^```", page)


def add_files(root: Path) -> None:
    lines = {"shift": 0, "integrator": 0}
    for name, code in blocks("cpp"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(code)
        lines["shift" if "/shifts/" in name else "integrator"] += code.count("\n")
    for name, patch in blocks("diff"):
        text = (root / name).read_text()
        for anchor, added in re.findall(r"(?m)^ (.*\n)\+(.*\n)", patch):
            assert anchor in text, f"{name} has no line {anchor!r}"
            text = text.replace(anchor, anchor + added, 1)
            lines["integrator"] += 1
        (root / name).write_text(text)
    assert all(0 < count < MOST_LINES for count in lines.values()), lines


def use(device: str) -> None:
    """Runs the page's commands and its Python, with the `restir` on the search paths."""
    import restir  # noqa: PLC0415 (only this step runs with the new build)
    from restir import testing  # noqa: PLC0415

    [(_, commands)], [(_, script)] = blocks("sh"), blocks("python")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RESTIR_CACHE"] = folder
        os.chdir(folder)
        Path("data").symlink_to(ROOT / "data")
        for words in map(shlex.split, commands.splitlines()):
            subprocess.run(words + (["--device", device] if words[1] == "render" else []), check=True)
        restir.compare = functools.partial(restir.compare, device=device)
        testing.check_bias = functools.partial(testing.check_bias, device=device)
        exec(script, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--add-to", type=Path, metavar="CHECKOUT", help="only write the files into that checkout")
    parser.add_argument("--built", action="store_true", help="only use them: this build has them already")
    options = parser.parse_args()
    if options.add_to:
        return add_files(options.add_to)
    if options.built:
        return use(options.device)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT, Path(folder, "restir"), ignore=shutil.ignore_patterns(".*", "build"))
        (copy / ".env").symlink_to(sys.prefix)
        add_files(copy)
        variables = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "RESTIR_BUILD")}
        command = [str(copy / "scripts/validate"), "tutorial", "--built", "--device", options.device]
        sys.exit(subprocess.run(command, env=variables, check=False).returncode)


if __name__ == "__main__":
    main()
