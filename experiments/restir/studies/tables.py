"""A study's rows as tables. Users' names stay plain text in each of them."""

import csv
import io
from typing import Any

from .bias import SPLIT_METRICS
from .regions import WHOLE_IMAGE
from .scoring import METRICS
from .summary import Record

UNRESOLVED = "the reference is too noisy to resolve this ratio"
METRIC_TITLES = {"relmse": "relMSE", "mse": "MSE", "nmse": "NMSE", "display_mse": "Display MSE", "mape": "MAPE"}
METRIC_TITLES |= {"flip": "FLIP", "flicker": "Flicker"}
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "\n": " "}
    # After a row's \\, these would be read as its options. The last would join its like in a dash.
    | {"[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}"}
)


def figures(value: float | None) -> str:
    """To three significant figures."""
    if value is None:
        return "n/a"
    return f"{value:.0f}" if 99.95 <= abs(value) < 1e5 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    return f"{figures(1000 * seconds)} ms" if seconds < 0.9995 else f"{figures(seconds)} s"


def is_profile(data: Record) -> bool:
    return bool(data["protocol"]["type"] == "profile")


def by_region(row: Record) -> dict[str, Record]:
    return {WHOLE_IMAGE: row, **row["regions"]}


def flat_rows(data: Record) -> list[Record]:
    """One for each scene, method and region, with only numbers and text."""
    lines = []
    for row in data["rows"]:
        for region, scores in by_region(row).items():
            line = {"scene": row["scene"], "method": row["method"], "region": region}
            line |= {key: row[key] for key in ("seconds", "frames", "biased")}
            if is_profile(data):
                line |= {key: row[key] for key in ("reuse_seconds", "l1_difference")}
                line |= {f"{key}_ratio": ratio for key, ratio in row["ratios"].items()}
                line |= {f"{name}_pass_seconds": seconds for name, seconds in row["passes"].items()}
            else:
                line |= _errors(scores)
            line |= {key: row[key] for key in ("off_budget", "history_seconds", "seeds")}
            lines.append(line | (row["sweep"]["values"] if row["sweep"] else {}))
    return lines


def _errors(scores: Record) -> Record:
    line = {name: scores[name] for name in METRICS} | {f"{name}_ratio": scores["ratios"][name] for name in METRICS}
    line |= {"unresolved": " ".join(scores["unresolved"])} | {key: scores[key] for key in ("correlation", "mean_bias")}
    line |= {f"{name}_{part}": scores[part][name] for name in SPLIT_METRICS for part in ("variance", "squared_bias")}
    line |= {
        f"equal_error_{key}": (scores["equal_error"] or {}).get(key) for key in ("seconds", "speedup", "extrapolated")
    }
    intervals = {name: scores["intervals"][name] for name in METRICS} | {"mean_bias": scores["mean_bias_interval"]}
    intervals |= {f"{name}_ratio": scores["ratio_intervals"][name] for name in METRICS}
    for name, interval in intervals.items():
        line[f"{name}_low"], line[f"{name}_high"] = interval or (None, None)
    return line


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name such as "=A1" as a formula. After an apostrophe it shows it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(data: Record) -> str:
    lines, text = flat_rows(data), io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for line in lines for key in line)))
    writer.writeheader()
    writer.writerows({key: _as_text(cell) for key, cell in line.items()} for line in lines)
    return text.getvalue()


def brief(data: Record) -> tuple[list[list[str]], list[str]]:
    """The main figures as text, under a row of headings; and footnotes."""
    metric = data["metric"]
    last = ["reuse", "speed-up", "L1 difference"] if is_profile(data) else [metric, "ratio", "95% interval", "flip"]
    table = [["scene", "method", "time", "frames", *last]]
    notes: list[str] = []
    for row in data["rows"]:
        cells = [row["scene"], row["method"] + (" (biased)" if row["biased"] else "")]
        cells.append(duration(row["seconds"]) + (" (off budget)" if row["off_budget"] else ""))
        cells.append("n/a" if row["frames"] is None else f"{round(row['frames'], 1):g}")
        if is_profile(data):
            cells += [duration(row["reuse_seconds"]), figures(row["ratios"]["reuse_seconds"])]
            table.append([*cells, figures(row["l1_difference"])])
            continue
        unresolved = metric in row["unresolved"]
        notes = [f"? {UNRESOLVED}"] if unresolved else notes
        cells += [figures(row[metric]), figures(row["ratios"][metric]) + ("?" if unresolved else "")]
        table.append([*cells, " to ".join(map(figures, row["ratio_intervals"][metric] or [])), figures(row["flip"])])
    return table, notes


def _latex_number(value: float | None) -> str:
    mantissa, _, exponent = figures(value).partition("e")
    return f"${mantissa}\\cdot10^{{{int(exponent)}}}$" if exponent else mantissa


def _latex_cell(scores: Record, metric: str, best: Any, is_baseline: bool) -> str:
    cell = _latex_number(scores[metric])
    if scores[metric] == best:
        cell = f"{{\\bfseries\\boldmath {cell}}}"
    if not is_baseline and scores["ratios"][metric] is not None:
        mark = "^?" if metric in scores["unresolved"] else ""
        cell += f" ({_latex_number(scores['ratios'][metric])}$\\times{mark}$)"
    return cell


def to_latex(data: Record) -> str:
    """A `tabular` for the package booktabs."""

    def text(name: str) -> str:
        return name.translate(LATEX_ESCAPES)

    if is_profile(data):
        head, *cells = [[text(cell) for cell in line] for line in brief(data)[0]]
        groups = [cells]
    else:
        wanted = dict.fromkeys([data["metric"], "mape", "flip", "flicker"])
        metrics = [name for name in wanted if any(row[name] is not None for row in data["rows"])]
        head, groups = ["Scene", "Method", "Time", *(METRIC_TITLES[name] for name in metrics)], []
        for scene in data["scenes"]:
            rows = [row for row in data["rows"] if row["scene"] == scene["name"]]
            for region in by_region(rows[0]):
                scored = [by_region(row)[region] for row in rows]
                best = {
                    name: min((one[name] for one in scored if one[name] is not None), default=-1) for name in metrics
                }
                title = text(scene["name"] + ("" if region == WHOLE_IMAGE else f": {region}"))
                groups.append(
                    [
                        [
                            title if row is rows[0] else "",
                            text(row["method"]) + ("$^\\dagger$" if row["biased"] else ""),
                        ]
                        + [duration(row["seconds"]) + ("$^!$" if row["off_budget"] else "")]
                        + [_latex_cell(scores, name, best[name], row["method"] == data["baseline"]) for name in metrics]
                        for row, scores in zip(rows, scored, strict=True)
                    ]
                )
    lines = ["% Needs \\usepackage{booktabs}. In brackets: the baseline's error over the method's."]
    lines += [f"% Dagger: biased. !: more than 10% off the budget. ?: {UNRESOLVED}."]
    lines += [f"\\begin{{tabular}}{{ll{'r' * (len(head) - 2)}}}", "\\toprule", " & ".join(head) + " \\\\"]
    for group in groups:
        lines += ["\\midrule", *(" & ".join(line) + " \\\\" for line in group)]
    return "\n".join([*lines, "\\bottomrule", "\\end{tabular}", ""])
