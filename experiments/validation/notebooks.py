"""Runs every notebook in experiments/notebooks, each in an empty folder. One passes if it ends and shows a picture."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import nbclient
import nbformat

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
SECONDS_FOR_A_CELL = 600


def shows_a_picture(notebook: Any) -> bool:
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    return any("image/png" in data or "<img" in data.get("text/html", "") for data in shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the notebooks there, with their outputs")
    options = parser.parse_args()
    files, failed = sorted(NOTEBOOKS.glob("*.ipynb")), 0
    for file in files:
        notebook, began = nbformat.read(file, as_version=4), time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            os.environ["RESTIR_CACHE"] = str(Path(folder, "cache"))
            try:
                nbclient.execute(notebook, cwd=folder, timeout=SECONDS_FOR_A_CELL, kernel_name="python3")
                fault = "" if shows_a_picture(notebook) else "it shows no picture"
            except nbclient.exceptions.CellExecutionError as error:
                fault = str(error)
        failed += bool(fault)
        print(f"{file.name}: {fault or 'passed'} ({time.monotonic() - began:.0f} s)", flush=True)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, options.save / file.name)
    print(f"{len(files) - failed} passed, {failed} failed")
    sys.exit(bool(failed or not files))


if __name__ == "__main__":
    main()
