"""How time and memory grow with threads, calls, objects and bytes."""
from __future__ import annotations

import json
import shutil
from functools import partial
from typing import Callable, Sequence

from machine import Machine, Outcome, Table, duration

MIB = 1 << 20


def threads(machine: Machine) -> Table:
    def rate(run: Callable[..., Outcome], name: str, count: int, thread_count: int) -> float:
        return count * thread_count / run(name, count, thread_count).seconds

    rows: list[Sequence[str]] = []
    for work, name, usual in (("`clSetKernelArg`", "set-argument", 5_000_000), ("the launch loop", "launch", 10_000)):
        for how, run in (("bare", machine.bare), ("recorded", machine.recorded)):
            one, two = machine.medians(*(partial(rate, run, name, machine.count(usual), n) for n in (1, 2)))
            rows.append((f"{work}, {how}", f"{one / 1e6:.3g} M/s", f"{two / 1e6:.3g} M/s", f"{two / one:.2f}x"))
    return ("work", "one thread", "two threads", "gain"), rows


def memory(machine: Machine) -> Table:
    def peaks(name: str, count: int) -> list[int]:
        bare = machine.bare(name, min(count, 1000)).peak_bytes  # What the driver adds later counts against cltape.
        return [machine.recorded(name, count).peak_bytes - bare, machine.replayed(name, count).peak_bytes,
                machine.cltape("dump", machine.trace, keep_output=False).peak_bytes]

    rows: list[Sequence[str]] = []
    for work, name, calls_a_round in (("`clSetKernelArg`", "set-argument", 1),
                                      ("the launch loop with events", "launch-with-event", 4),
                                      ("the working loop", "working", 9)):
        for calls in (machine.count(1_000_000), machine.count(10_000_000)):
            sizes = (f"{size / MIB:.1f} MiB" for size in peaks(name, calls // calls_a_round))
            rows.append((work, f"{calls:,}", *sizes))
    return ("work", "calls", "record, above bare", "replay, in all", "dump, in all"), rows


def command_times(machine: Machine, name: str, count: int) -> dict[str, float]:
    trace, text, made = machine.trace, machine.folder / "text", machine.folder / "made"

    def command(*arguments: object) -> float:
        shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
        return machine.cltape(*map(str, arguments), keep_output=False).process_seconds

    machine.recorded(name, count)
    last_call = json.loads(machine.cltape("check", "--json", trace).output)["calls"]
    last_read = last_call - (0 if name == "launch" else 2)  # The other workloads end with two releases.
    measures: dict[str, Callable[[], float]] = {
        "record": lambda: machine.recorded(name, count).process_seconds,
        "replay": lambda: machine.replayed(name, count).process_seconds,
        "sim": lambda: machine.launched("sim", name, count).process_seconds,
        "sim, C++ kernel": lambda: machine.in_process("simulator", name, count).process_seconds,
        "rerun": partial(command, "rerun", trace),
        "check": partial(command, "check", trace),
        "dump": partial(command, "dump", trace),
        "stats": partial(command, "stats", trace),
        "diff": partial(command, "diff", trace, trace),
        "extract": partial(command, "extract", trace, "--call", last_read, "-o", made),
        **{f"export {form}": partial(command, "export", trace, "--to", form, "-o", made)
           for form in ("cpp", "json", "perfetto")},
        "export text": partial(command, "export", trace, "--to", "text", "-o", text),
        "import": partial(command, "import", text, "-o", made),
    }
    return dict(zip(measures, machine.medians(*measures.values())))


def scaling(machine: Machine) -> Table:
    heads = ["command"]
    cells: dict[str, list[str]] = {}
    for unit, name, usual in (("launches", "launch", 3_000), ("live buffers", "objects", 1_000),
                              ("KiB", "kibibytes", 16_384)):
        count = machine.count(usual)
        heads.append(f"{count:,} and {10 * count:,} {unit}")
        small, large = (command_times(machine, name, size) for size in (count, 10 * count))
        for command, seconds in small.items():
            cells.setdefault(command, []).append(
                f"{duration(seconds)}, {duration(large[command])}: {large[command] / seconds:.1f}x")
    return heads, [(command, *row) for command, row in cells.items()]
