"""The plugin's options. Each --cltape-NAME is the command's --NAME."""
from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from typing import Any

import pytest

TAPES = ("record", "replay")


@dataclass(frozen=True)
class Option:
    name: str
    value: str  # What --help calls it; empty for a flag.
    modes: tuple[str, ...]
    help: str


OPTIONS = (
    Option("device", "NAME_OR_FILE", ("sim",), "the simulated device, a list of them, or all"),
    Option("seed", "N", ("sim",), "another legal order of commands and work-items"),
    Option("kernels", "RUNNER", ("sim",), "what runs OpenCL C: checked, pocl or oclgrind"),
    Option("kernel-timeout", "SECONDS", ("sim",), "the processor time after which a work-group counts as endless"),
    Option("coverage", "FILE", ("sim",), "write the kernels' coverage as an lcov tracefile"),
    Option("suppress", "FILE", ("sim",), "leave out the findings that this file names"),
    Option("write-suppressions", "FILE", ("sim",), "write the findings as such a file"),
    Option("ignore", "RULE", ("sim", *TAPES), "a kind of hazard, or what a replay leaves unchecked; can be repeated"),
    Option("stall", "SECONDS", ("sim", *TAPES), "how long to wait for another thread"),
    Option("log", "", ("sim", *TAPES), "print each call"),
    Option("driver", "PATH", TAPES, "the loader or vendor's library to record on"),
    Option("runs", "N", TAPES, "record N times, and leave the bytes that vary unchecked"),
    Option("stacks", "", TAPES, "store where each call was made"),
    Option("changed-kernels", "fail|rerun", TAPES, "with rerun, accept edited kernels that give the recorded results"),
    Option("ulp", "N", TAPES, "their floats may differ by this many units in the last place"),
    Option("tolerance", "X", TAPES, "their floats may differ by X times the recorded value, or by X below 1"),
)
# What one test can set for itself, besides the hazards that it expects.
MARKED = ("ignore", "runs", "changed_kernels", "ulp", "tolerance")


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("cltape", "OpenCL without a GPU")
    group.addoption("--cltape", choices=("sim", *TAPES), help="run on a simulated GPU, record each test, or replay it")
    group.addoption("--cltape-dir", metavar="FOLDER", help="keep the tapes here, and not in traces/ beside the tests")
    group.addoption("--cltape-sarif", metavar="FILE", help="write the findings as SARIF")
    for option in OPTIONS:
        if option.value:
            group.addoption(f"--cltape-{option.name}", action="append", metavar=option.value, help=option.help)
        else:
            group.addoption(f"--cltape-{option.name}", action="store_true", help=option.help)


def marked(item: pytest.Item) -> dict[str, list[str]]:
    """The keywords of its cltape markers; the nearest marker counts."""
    found: dict[str, list[str]] = {}
    for marker in item.iter_markers("cltape"):
        if marker.args or not set(marker.kwargs) <= {"hazards", *MARKED}:
            raise pytest.UsageError(f"{item.nodeid}: the marker cltape takes only hazards=, {'=, '.join(MARKED)}=")
        for name, value in marker.kwargs.items():
            found.setdefault(name, [str(one) for one in (value if isinstance(value, (list, tuple, set)) else [value])])
    return found


def for_command(given: argparse.Namespace, of_test: dict[str, list[str]] | None = None) -> list[str]:
    """The command's options for this mode. Raises UsageError for one that the mode would not use."""
    words = []
    for option in OPTIONS:
        key = option.name.replace("-", "_")
        values: Any = getattr(given, f"cltape_{key}")
        if values and given.cltape not in option.modes:
            modes = " or ".join(f"--cltape={mode}" for mode in option.modes)
            raise pytest.UsageError(f"--cltape-{option.name} needs {modes}")
        if not option.value:
            words += [f"--{option.name}"] if values else []
            continue
        values = [*(values or []), *(of_test or {}).get(key, [])]
        words += [f"--{option.name}={value}" for value in (values if key == "ignore" else values[-1:])]
    return words


def suggested_in(message: str) -> str:
    """The message, with the plugin's option for each of the command's that it suggests."""
    names = "|".join(option.name for option in OPTIONS)
    pattern = rf"(: |; |raise |with |than )--({names})( (?!\())?"
    return re.sub(pattern, lambda found: f"{found[1]}--cltape-{found[2]}{'=' if found[3] else ''}", message)
