"""What each command costs at ten times the size of each job of jobs.cc, in CPU time and in peak memory."""
from __future__ import annotations

import re
import shutil
from typing import Sequence

from machine import Machine, Outcome, Table, Word

# The smaller size: enough that at the larger one, a cost which grows with the square stands out from the start-up.
# The larger must stay within the limit of an export to C++.
JOBS = {"buffers": 1_500, "events": 1_500, "gates": 1_500, "queues": 1_500, "rows": 1_500, "maps": 1_500,
        "threads": 200, "tiles": 300, "processes": 15}
FORMATS = ("cpp", "json", "text", "perfetto", "source", "bytes", "png")
COMMANDS = ("bare", "run", "log", "leaks", "stub", "record", "replay", "sim", "dump", "check", "stats", "diff", "rerun",
            "extract", *(f"export-{form}" for form in FORMATS), "import")
MOST_GROWTH = 15
FINDING = 3  # The exit status.


def last_read(machine: Machine, process: Sequence[Word]) -> str:
    dump = machine.cltape("dump", machine.trace, *process).output
    return str(re.findall(r"^\s*(\d+)\b.*\bclEnqueueReadBuffer\(", dump, re.MULTILINE)[-1])


def costs(machine: Machine, job: str, count: int, commands: Sequence[str]) -> dict[str, Outcome]:
    program: list[Word] = [machine.build / "bench" / "jobs", job, count]
    trace, text, made = machine.trace, machine.folder / "text", machine.folder / "made"
    process: list[Word] = ["--process", count] if job == "processes" else []
    objects = {"bytes": ["--object", "buffer#1", "--partial"], "png": ["--object", "image#1"]}

    def arguments(command: str) -> list[Word]:
        if command == "extract":
            return ["extract", trace, *process, "--call", last_read(machine, process), "-o", made]
        if command == "import":
            text.unlink(missing_ok=True)
            machine.cltape("export", trace, "--to", "text", "-o", text)
            return ["import", text, "-o", made]
        if (form := command.removeprefix("export-")) in FORMATS:
            whole = form in ("json", "text", "perfetto")
            return ["export", trace, *([] if whole else process), "--to", form, *objects.get(form, []), "-o", made]
        others: dict[str, list[Word]] = {
            "run": ["run", "--", *program],
            "log": ["run", "--log", "--", *program],
            "leaks": ["run", "--leaks", "--", *program],
            "stub": ["run", "--stub", "--", *program, "unchecked"],
            "replay": ["replay", trace, "--", *program],
            "sim": ["sim", "--", *program],
            "diff": ["diff", trace, trace],
        }
        return others.get(command, [command, trace])

    def measure(command: str) -> Outcome:
        if command == "bare":
            return machine.run(program)
        shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
        return machine.cltape(*arguments(command), keep_output=False, status=FINDING if command == "leaks" else 0)

    trace.unlink(missing_ok=True)
    recording = machine.cltape("record", "-o", trace, "--", *program)
    return {command: recording if command == "record" else measure(command) for command in commands}


def growth(small: Outcome, large: Outcome) -> str:
    ratios = (large.cpu_seconds / max(small.cpu_seconds, 1e-3), large.peak_bytes / small.peak_bytes)
    cell = " / ".join(f"{ratio:.1f}" for ratio in ratios)
    return f"**{cell}**" if max(ratios) > MOST_GROWTH else cell


def table(machine: Machine, jobs: Sequence[str], commands: Sequence[str]) -> Table:
    heads = ["CPU time / memory at ten times the size"]
    rows = [[command] for command in commands]
    for job in jobs:
        count = machine.count(JOBS[job])
        heads.append(f"{count:,} {job}")
        machine.run([machine.build / "bench" / "jobs", job, 1])  # Fills the driver's cache of kernels.
        small = costs(machine, job, count, commands)
        large = costs(machine, job, 10 * count, commands) if machine.divisor == 1 else small
        for row, command in zip(rows, commands):
            row.append(growth(small[command], large[command]))
    return heads, list(rows)
