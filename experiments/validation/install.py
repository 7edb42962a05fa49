"""Installs the last commit in each of three ways into a new environment, and uses it away from the checkout.

The ways are `pip install .`, a built wheel, and a git URL. Through ccache, the sources are compiled only once.
The first way is taken with the files of docs/tutorial.md added, and so checks that page too.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .tutorial import ROOT, add_files

USES_THE_MODULE = """
import sys, restir, _restir
from importlib.metadata import files
assert restir.__file__.startswith(sys.prefix) and _restir.__file__.startswith(sys.prefix)
assert {"_restir-stubs/__init__.pyi", "restir/py.typed"} <= set(map(str, files("restir")))
assert restir.render(restir.example("lantern-court"), size=(32, 18), spp=1, denoise="oidn").mean() > 0
"""


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder, self.prefix, self.clone = folder, folder / "environment", folder / "tmp/clone"
        # Nothing of the checkout's own environment may be found.
        path = [entry for entry in os.environ["PATH"].split(":") if not Path(entry).is_relative_to(ROOT)]
        path = [entry for entry in path if not Path(entry).is_relative_to(sys.prefix)]
        self.variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        self.variables |= {"PATH": ":".join([str(self.prefix / "bin"), *path]), "RESTIR_CUDA": "0"}
        self.variables |= {"RESTIR_CACHE": str(folder / "cache"), "TMPDIR": str(folder / "tmp")}
        self.variables |= {"CMAKE_CXX_COMPILER_LAUNCHER": str(Path(sys.prefix) / "bin/ccache")}
        self.variables |= {"CCACHE_DIR": str(folder / "ccache"), "CCACHE_BASEDIR": str(folder / "tmp")}
        self.variables |= {
            "CCACHE_NOHASHDIR": "1",
            "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
        }
        self.variables |= {"CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0)))}
        for own in ("tmp", "elsewhere"):
            (folder / own).mkdir(parents=True)

    def run(self, *command: object, folder: Path | None = None) -> str:
        words, place = list(map(str, command)), folder or self.folder / "elsewhere"
        print(time.strftime("%T"), *(word.strip().partition("\n")[0] for word in words), flush=True)
        done = subprocess.run(words, cwd=place, env=self.variables, text=True, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stdout}\nThat command failed.")
        return done.stdout

    def use(self, commit: str, with_quickstart: bool) -> None:
        self.run("python", "-c", USES_THE_MODULE)
        self.run("restir", "render", self.run("restir", "examples", "cave").strip(), "--size", "32x18", "--spp", 1)
        if with_quickstart:
            print(self.run("restir", "compare", "quickstart", "-o", "report"))
            results = json.loads((self.folder / "elsewhere/report/results.json").read_text())
            assert commit.startswith(results["commit"]) and len(results["rows"]) == 3
            assert (self.folder / "elsewhere/report/figures/scene0-figure.pdf").is_file()
        self.run("pip", "uninstall", "--yes", "restir")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="work in this new folder, and keep it")
    options = parser.parse_args()
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), os.environ.get("CONDA_EXE"))
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options.folder.absolute() if options.folder else Path(folder))
        commit = trial.run("git", "rev-parse", "HEAD", folder=ROOT).strip()
        trial.run("git", "clone", "--quiet", "--no-checkout", ROOT, trial.clone)
        trial.run("git", "checkout", "--quiet", "-B", "trial", commit, folder=trial.clone)
        trial.run(conda, "env", "create", "--yes", "--prefix", trial.prefix, "--file", trial.clone / "environment.yml")

        add_files(trial.clone)
        trial.run("pip", "install", ".", folder=trial.clone)
        print(trial.run("python", "-P", ROOT / "experiments/validation/tutorial.py", "--built"))
        trial.use(commit, with_quickstart=False)
        trial.run("git", "reset", "--hard", folder=trial.clone)
        trial.run("git", "clean", "-dfx", folder=trial.clone)
        trial.run("pip", "install", f"git+{trial.clone.as_uri()}@trial")
        trial.use(commit, with_quickstart=False)
        trial.run("pip", "wheel", "--no-deps", "--wheel-dir", trial.folder, trial.clone)
        shutil.rmtree(trial.clone)
        trial.run("pip", "install", *trial.folder.glob("restir-*.whl"))
        trial.use(commit, with_quickstart=True)
    print("3 passed, 0 failed")


if __name__ == "__main__":
    main()
