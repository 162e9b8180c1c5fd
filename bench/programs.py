"""Whole programs of the user's choice, beside the bare driver."""
from __future__ import annotations

import shlex
from typing import Callable, Sequence

from machine import Machine, Table, Word, duration

HEADS = ("program", "bare", "recorded", "replayed", "simulated", "bare, caches cold", "simulated, caches cold")


def row(machine: Machine, command: str, device: str) -> Sequence[str]:
    program = shlex.split(command)
    cltape = machine.build / "bin" / "cltape"
    sim: list[Word] = [cltape, "sim", "--device", device, "--"]

    def seconds(*before: Word) -> float:
        return machine.run([*before, *program], keep_output=False).process_seconds

    def recorded() -> float:
        machine.trace.unlink(missing_ok=True)
        return seconds(cltape, "record", "-o", machine.trace, "--")

    def cold(*before: Word) -> float:
        with machine.empty_caches() as variables:
            return seconds(*variables, *before)

    warm: list[Callable[[], float]] = [seconds, recorded, lambda: seconds(cltape, "replay", machine.trace, "--"),
                                       lambda: seconds(*sim)]
    for measure in warm:
        measure()  # Fills the caches.

    def cells(times: Sequence[float]) -> list[str]:
        return [duration(times[0]), *(f"{time / times[0]:.2f}x" for time in times[1:])]

    return f"`{command}`", *cells(machine.medians(*warm)), *cells(machine.medians(cold, lambda: cold(*sim)))


def table(machine: Machine, commands: Sequence[str], device: str) -> Table:
    commands = commands or [shlex.join(map(str, machine.plain("working", machine.count(2_000))))]
    return HEADS, [row(machine, command, device) for command in commands]
