"""`restir compare`, `report` and `examples`, which the `restir` program hands over to this package."""

import argparse
import signal
import sys
from pathlib import Path

import _restir

from . import InputError, compare, load_results
from .examples import example, examples
from .studies.report import parse_assignment, write_report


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
    study.add_argument("--scheduler")
    study.add_argument("--fresh", action="store_true")
    study.add_argument("--quiet", action="store_true")
    study.set_defaults(run=_compare)
    report = commands.add_parser("report", help="redraw a finished study")
    report.add_argument("folder", type=Path)
    report.add_argument("--style", type=Path)
    report.add_argument("--set", action="append", default=[])
    report.set_defaults(run=_report)
    listing = commands.add_parser("examples", help="list the bundled files, or print the path of one")
    listing.add_argument("name", nargs="?")
    listing.set_defaults(run=_examples)
    return parser


def _compare(given: argparse.Namespace) -> None:
    options = {key: getattr(given, key) for key in ("device", "threads", "scheduler", "fresh", "quiet")}
    results = compare(given.study, given.output, **options)
    if not given.quiet:
        print(f"{results}\n\n{given.output / 'report.html'}")


def _report(given: argparse.Namespace) -> None:
    files = [_restir.Value.read(given.style)] if given.style else []
    write_report(load_results(given.folder), given.folder, [*files, *map(parse_assignment, given.set)])
    print(given.folder / "report.html")


def _examples(given: argparse.Namespace) -> None:
    print(example(given.name) if given.name else "\n".join(f"{name:24} {file}" for name, file in examples().items()))


def main() -> int:
    given = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        given.run(given)
    except (InputError, OSError, RuntimeError, MemoryError) as error:
        print(f"restir: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("restir: interrupted", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
