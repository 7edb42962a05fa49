"""Runs the manual's commands and Python, page after page, in one folder that links to the checkout's files.

A block under a line that holds only a file's name is saved as that file. A block under `<!-- not run: WHY -->` is left
out. Some need the public scenes. The tutorial has a check of its own.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INTERPRETERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}
BLOCK = re.compile(r"(?ms)^(?:<!-- not run: ([^\n]+) -->\n|`([^`\n]+)`\n\n)?```(\w+)\n(.*?)^```")


@dataclass
class Block:
    place: str
    excuse: str | None
    file: str | None
    language: str
    code: str


def blocks() -> Iterator[Block]:
    """In the order of the README's table, since a page may use what an earlier one has made."""
    listed = re.findall(r"\]\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text())
    others = sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))
    for page in dict.fromkeys(["README.md", *listed, *others]):
        text = "" if page == "docs/tutorial.md" else (ROOT / page).read_text()
        for match in BLOCK.finditer(text):
            line = text.count("\n", 0, match.start(4))
            yield Block(f"{page}:{line}", match[1], match[2], match[3], match[4])


def run(block: Block, folder: Path) -> bool:
    began = time.monotonic()
    command = [*INTERPRETERS[block.language], block.code]
    done = subprocess.run(command, cwd=folder, text=True, capture_output=True, check=False)
    verdict = f"failed\n{done.stdout}{done.stderr}" if done.returncode else "passed"
    print(f"{block.place}: {verdict} ({time.monotonic() - began:.0f} s)", flush=True)
    return done.returncode == 0


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not os.environ.get("RESTIR_SCENES"):
        return print("skipped: RESTIR_SCENES is not set")
    passed: list[bool] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["RESTIR_CACHE"] = str(folder / "cache")
        for linked in ("data", "experiments", "scripts"):
            (folder / linked).symlink_to(ROOT / linked)
        for block in blocks():
            if block.file:
                (folder / block.file).write_text(block.code)
            elif block.excuse:
                print(f"{block.place}: not run: {block.excuse}")
            elif block.language in INTERPRETERS:
                passed.append(run(block, folder))
    print(f"{sum(passed)} passed, {passed.count(False)} failed")
    sys.exit(not passed or not all(passed))


if __name__ == "__main__":
    main()
