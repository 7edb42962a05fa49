"""`restir compare` and `restir report`, which the `restir` program hands over to this package."""

import argparse
import sys
from pathlib import Path

from . import InputError, compare, load_results
from .studies.report import write_report


def _number_or_word(text: str) -> int | str:
    """Leaves bad values to the job, whose message names the range."""
    return int(text) if text.isdecimal() else text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m restir")
    commands = parser.add_subparsers(dest="command", required=True)
    study = commands.add_parser("compare", help="run an equal-time study and write its report")
    study.add_argument("study", type=Path)
    study.add_argument("-o", "--output", type=Path, default=Path("report"))
    study.add_argument("--device")
    study.add_argument("--threads", type=_number_or_word)
    study.add_argument("--quiet", action="store_true")
    commands.add_parser("report", help="redraw a finished study").add_argument("folder", type=Path)
    return parser


def main() -> int:
    given = _parser().parse_args()
    try:
        if given.command == "report":
            write_report(load_results(given.folder), given.folder)
            print(given.folder / "report.html")
        else:
            results = compare(given.study, given.output, device=given.device, threads=given.threads, quiet=given.quiet)
            if not given.quiet:
                print(f"{results}\n\n{given.output / 'report.html'}")
    except (InputError, OSError, RuntimeError, MemoryError) as error:
        print(f"restir: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("restir: interrupted", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
