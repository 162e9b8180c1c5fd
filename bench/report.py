"""Measures cltape beside the bare driver, and prints the tables of docs/performance.md."""
from __future__ import annotations

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import growth
import jobs
import kernels
import loads
import programs
import targets
from machine import Machine, Table

PARTS: dict[str, Callable[[Machine], Table]] = {
    "pass": targets.table(targets.passing),
    "record": targets.table(targets.recording),
    "transfers": targets.table(targets.transfers),
    "size": targets.table(targets.trace_size),
    "replay": targets.table(targets.replaying),
    "floors": targets.table(targets.floors),
    "sim": targets.table(targets.simulating),
    "kernels": kernels.launches,
    "builds": kernels.builds,
    "threads": growth.threads,
    "memory": growth.memory,
    "scaling": growth.scaling,
    "loads": loads.table,
}
ALL_PARTS = (*PARTS, "jobs", "programs")


def print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(ALL_PARTS)}; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder (default: build)")
    parser.add_argument("--rounds", type=int, default=7, help="runs for each median (default: 7)")
    parser.add_argument("--trial", action="store_true", help="run each row once on tiny work; its figures mean nothing")
    parser.add_argument("--job", action="append", choices=jobs.JOBS,
                        help="for the part 'jobs', which runs each cell once: only this column; can be repeated")
    parser.add_argument("--command", action="append", choices=jobs.COMMANDS, help="the same for its rows")
    parser.add_argument("--program", action="append", default=[], metavar="COMMAND",
                        help="for the part 'programs': a command of yours, in one word; can be repeated")
    parser.add_argument("--device", default="portable", help="the device that it simulates (default: portable)")
    parser.add_argument("--without", action="append", default=[], choices=ALL_PARTS, metavar="PART",
                        help="leave this part out; can be repeated")
    options = parser.parse_args()
    for part in options.parts:
        if part not in ALL_PARTS:
            parser.error(f"there is no part {part!r}; choose from {', '.join(ALL_PARTS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory(prefix="cltape-bench-") as folder:
        rounds, divisor = (1, 10_000) if options.trial else (options.rounds, 1)
        machine = Machine(options.build.resolve(), Path(folder), rounds, divisor)
        machine.bare("launch", 0)  # Fills the driver's cache of kernels.
        last_heads: Sequence[str] = ()
        parts = dict(PARTS)
        parts["jobs"] = partial(jobs.table, jobs=options.job or list(jobs.JOBS),
                                commands=options.command or jobs.COMMANDS)
        parts["programs"] = partial(programs.table, commands=options.program, device=options.device)
        implied = ["jobs"] * bool(options.job or options.command) + ["programs"] * bool(options.program)
        for part in options.parts or implied or [part for part in ALL_PARTS if part not in options.without]:
            heads, rows = parts[part](machine)
            if heads != last_heads:
                print()
                print_row(last_heads := heads)
                print("|" + "---|" * len(heads))
            for row in rows:
                print_row(row)


if __name__ == "__main__":
    main()
