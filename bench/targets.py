"""The rows that have a target, each beside the bare driver."""
from __future__ import annotations

import json
from functools import partial
from typing import Callable, Iterator, Sequence

from machine import Machine, Outcome, Table, Word, duration

MIB = 1 << 20
TRANSFER_BYTES = 64 * MIB
NOISY_REPEATS = 5  # Waking a thread or starting a process varies far more than computing does.
HEADS = ("work", "bare", "cltape", "result", "target", "")

Row = Sequence[str]
Runner = Callable[..., Outcome]


def verdict(holds: bool) -> str:
    return "met" if holds else "missed"


def side_by_side(machine: Machine, subject: Runner, name: str, count: int) -> list[float]:
    """The seconds of one round of a workload's loop: bare, and on the subject."""
    return machine.medians(lambda: machine.bare(name, count).seconds / count,
                           lambda: subject(name, count).seconds / count,
                           repeats=NOISY_REPEATS if name.startswith(("launch", "working")) else 1)


def slower(work: str, times: Sequence[float], limit: float | None) -> Row:
    ratio = times[1] / times[0]
    target = ("", "") if limit is None else (f"at most {limit}x", verdict(ratio <= limit))
    return (work, *map(duration, times), f"{ratio:.2f}x the time", *target)


def faster(work: str, times: Sequence[float], limit: float | None) -> Row:
    ratio = times[0] / times[1]
    target = ("", "") if limit is None else (f"{limit}x faster", verdict(ratio >= limit))
    result = f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.1f}x slower"
    return (work, *map(duration, times), result, *target)


def bandwidth(work: str, times: Sequence[float], limit: float) -> Row:
    ratio = times[0] / times[1]
    rates = (f"{TRANSFER_BYTES / seconds / 1e9:.2f} GB/s" for seconds in times)
    return (work, *rates, f"{ratio:.2f}x the speed", f"at least {limit}x", verdict(ratio >= limit))


def passing(machine: Machine) -> Iterator[Row]:
    count = machine.count(20_000_000)
    yield slower("`clSetKernelArg` through `RealBackend`",
                 side_by_side(machine, lambda *work: machine.in_process("real", *work), "set-argument", count), 1.15)
    yield slower("the same through the drop-in",
                 side_by_side(machine, lambda *work: machine.launched("run", *work), "set-argument", count), 1.4)


def recording(machine: Machine) -> Iterator[Row]:
    count = machine.count(10_000_000)
    yield slower("`clSetKernelArg`, recorded", side_by_side(machine, machine.recorded, "set-argument", count), 6)
    size = machine.trace.stat().st_size / count
    yield ("its trace", "", f"{size:.2f} bytes a call", "", "at most 4", verdict(size <= 4))
    count = machine.count(2_000)
    yield slower("the working loop, recorded", side_by_side(machine, machine.recorded, "working", count), 1.15)
    yield slower("the launch loop, recorded", side_by_side(machine, machine.recorded, "launch", count), 1.05)
    yield slower("the same with an event for each launch",
                 side_by_side(machine, machine.recorded, "launch-with-event", count), None)
    yield slower("a long kernel beside four 64 MiB writes, recorded",
                 machine.medians(lambda: machine.bare("overlap", machine.count(50_000_000)).seconds,
                                 lambda: machine.recorded("overlap", machine.count(50_000_000)).seconds), None)


def transfers(machine: Machine) -> Iterator[Row]:
    count = machine.count(8)
    yield bandwidth("64 MiB writes of repeated data, recorded",
                    side_by_side(machine, machine.recorded, "write-repeated", count), 0.4)

    def to_file() -> float:
        machine.trace.unlink(missing_ok=True)
        return machine.bare("write-file", count, machine.trace).seconds / count

    yield bandwidth("64 MiB writes of fresh random data, recorded, against `write()` to a file",
                    machine.medians(to_file, lambda: machine.recorded("write-fresh", count).seconds / count), 0.8)


def trace_size(machine: Machine) -> Iterator[Row]:
    program: list[Word] = ["clblast_test_xgemv"] if machine.divisor == 1 else machine.plain("objects", 10)
    machine.cltape("record", "-o", machine.trace, "--", *program, keep_output=False)
    moved = json.loads(machine.cltape("stats", "--json", machine.trace).output)["bytes"]
    total = moved["to_device"] + moved["to_host"]
    size = machine.trace.stat().st_size
    yield ("trace of `clblast_test_xgemv`", f"{total / MIB:.0f} MiB moved", f"{size / MIB:.1f} MiB",
           f"{size / total:.2%}", "under 3%", verdict(size / total < 0.03))


def replaying(machine: Machine) -> Iterator[Row]:
    count = machine.count(2_000)
    for work, name, limit in (("the working loop, replayed", "working", 8),
                              ("the launch loop, replayed", "launch", None),
                              ("the same with an event for each launch", "launch-with-event", None)):
        machine.recorded(name, count)
        yield faster(work, side_by_side(machine, machine.replayed, name, count), limit)
    machine.recorded("launch", 0)
    yield faster("whole process: build a kernel, run it once; replayed",
                 machine.medians(lambda: machine.bare("launch", 0).process_seconds,
                                 lambda: machine.replayed("launch", 0).process_seconds, repeats=NOISY_REPEATS), 12)


def simulating(machine: Machine) -> Iterator[Row]:
    count = machine.count(2_000)
    yield faster("the working loop on the simulator, C++ kernel",
                 side_by_side(machine, lambda *work: machine.in_process("simulator", *work), "working", count), None)
    yield slower("the working loop on the simulator, OpenCL C kernel",
                 side_by_side(machine, lambda *work: machine.launched("sim", *work), "working", count), 1)
    yield faster("the launch loop on the simulator, C++ kernel",
                 side_by_side(machine, lambda *work: machine.in_process("simulator", *work), "launch", count), 10)
    yield slower("the launch loop on the simulator, OpenCL C kernel",
                 side_by_side(machine, lambda *work: machine.launched("sim", *work), "launch", count), 2)


def floors(machine: Machine) -> Iterator[Row]:
    """What floors.cc says that any design must spend, against the same targets."""
    def least(mode: str, *workload: Word) -> Outcome:
        machine.trace.unlink(missing_ok=True)
        return machine.run([machine.build / "bench" / "floors", mode, machine.trace, *workload])

    recorded = partial(least, "record")
    yield slower("floor of `clSetKernelArg`, recorded",
                 side_by_side(machine, recorded, "set-argument", machine.count(10_000_000)), 6)
    count = machine.count(2_000)
    yield slower("floor of the working loop, recorded", side_by_side(machine, recorded, "working", count), 1.15)
    yield faster("floor of the working loop, replayed",
                 side_by_side(machine, partial(least, "replay"), "working", count), 8)


def table(rows: Callable[[Machine], Iterator[Row]]) -> Callable[[Machine], Table]:
    return lambda machine: (HEADS, list(rows(machine)))
