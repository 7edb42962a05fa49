"""Prints the manual's page on integrators, from the declarations of their settings."""

import json
from typing import Any

from .renderer import integrators

COMMAND = "scripts/restir --python -m restir.manual > docs/integrators.md"

INTRODUCTION = f"""\
# Integrators

<!-- Generated from the settings' declarations by `{COMMAND}`. -->

Choose one with `--integrator NAME` and change a setting with `--set KEY=VALUE`; in a job, a study or Python, use
`integrator` and `settings`. `restir integrators NAME` prints the same facts as this page.

A preset changes several defaults at once, and settings that you give override it. Where an integrator has both,
accumulating a still takes `offline`, and `--history` or a sequence takes `realtime`.
`--set preset=NAME` chooses outright.
"""
INTEGRANDS = {
    "direct": "emission and direct light",
    "all": "all light, up to `max_bounces`",
    "point_caustics": "all light, up to `max_bounces`, and the caustics of point lights",
    "time_of_flight": "light by its [time of flight](time-of-flight.md), up to `max_bounces`",
}


def _code(value: Any) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _values(setting: dict[str, Any]) -> str:
    if "choices" in setting:
        return ", ".join(map(_code, setting["choices"]))
    return f"{setting['type']}, {setting['min']:g} to {setting['max']:g}" if "min" in setting else str(setting["type"])


def _section(integrator: dict[str, Any]) -> str:
    lines = [f"## `{integrator['name']}`", "", integrator["summary"], ""]
    lines.append(f"- Integrates: {INTEGRANDS[integrator['integrand']]}.")
    if integrator["paper"]:
        lines.append(f"- Paper: {integrator['paper']}")
    for name, values in integrator["presets"].items():
        changes = ", ".join(f"`{key}` = {_code(value)}" for key, value in values.items())
        lines.append(f"- Preset `{name}`: {changes or 'the defaults'}.")
    lines += ["", "| Setting | Default | Values | Meaning |", "|---|---|---|---|"]
    for setting in integrator["settings"]:
        cells = [_code(setting["name"]), _code(setting["default"]), _values(setting), setting["help"]]
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def integrators_page() -> str:
    return "\n".join([INTRODUCTION, *map(_section, integrators().values())])


if __name__ == "__main__":
    print(integrators_page(), end="")
