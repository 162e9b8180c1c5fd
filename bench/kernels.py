"""The engine beside PoCL and Oclgrind, on the kernels of kernels.cc."""
from __future__ import annotations

import os
import shutil
import statistics
from functools import partial
from typing import Sequence

from machine import Machine, Table, Word, duration

# The side of the square of elements: beside PoCL, and beside Oclgrind, which would take hours on those.
SIDES = {"matrix-product": (512, 96), "stencil": (2048, 384), "reduction": (2048, 256), "histogram": (2048, 384),
         "image-filter": (1024, 192), "saxpy": (2048, 384)}
SMALLEST = 16
LAUNCHES = 4


def measure(machine: Machine, before: Sequence[Word], name: str, side: int, mode: Word) -> float:
    side = side if machine.divisor == 1 else SMALLEST
    return machine.run([*before, machine.build / "bench" / "kernels", name, side, mode]).seconds


def checked(machine: Machine) -> list[Word]:
    return [machine.build / "bin" / "cltape", "sim", "--"]


def launches(machine: Machine) -> Table:
    one_core: list[Word] = ["taskset", "-c", min(os.sched_getaffinity(0)), "env", "POCL_MAX_PTHREAD_COUNT=1"]
    oclgrind = ["oclgrind", "--data-races", "--uninitialized"] if shutil.which("oclgrind") else []
    rows: list[Sequence[str]] = []
    slower, slower_alone, faster = [], [], []
    for name, (large, small) in SIDES.items():
        pocl, engine, pocl_alone, engine_alone, brief = machine.medians(*(
            partial(measure, machine, before, name, side, LAUNCHES)
            for before, side in (([], large), (checked(machine), large), (one_core, large),
                                 (one_core + checked(machine), large), (checked(machine), small))))
        slower.append(engine / pocl)
        slower_alone.append(engine_alone / pocl_alone)
        rival = ["not installed", ""]
        if oclgrind:
            seconds = measure(machine, oclgrind, name, small, 1)
            faster.append(seconds / brief)
            rival = [duration(seconds), f"{faster[-1]:,.0f}x"]
        rows.append([name, str(large), duration(pocl), duration(engine), f"{slower[-1]:.1f}x",
                     f"{slower_alone[-1]:.1f}x", str(small), duration(brief), *rival])
    rows.append(["geometric mean", "", "", "", f"{statistics.geometric_mean(slower):.1f}x",
                 f"{statistics.geometric_mean(slower_alone):.1f}x", "", "", "",
                 f"{statistics.geometric_mean(faster):,.0f}x" if faster else ""])
    return ("kernel", "side", "PoCL", "checked", "slower", "on one core", "side", "checked", "Oclgrind", "faster"), rows


def builds(machine: Machine) -> Table:
    def cold(before: Sequence[Word], name: str) -> float:
        with machine.empty_caches() as variables:
            return measure(machine, [*variables, *before], name, SMALLEST, "build")

    rows: list[Sequence[str]] = []
    for name, (large, _) in SIDES.items():
        measure(machine, checked(machine), name, SMALLEST, "build")
        times = machine.medians(lambda: cold([], name), lambda: cold(checked(machine), name),
                                lambda: measure(machine, checked(machine), name, SMALLEST, "build"))
        memory = measure(machine, checked(machine), name, large, "memory")
        rows.append([name, *map(duration, times), f"{memory:.2f}"])
    return ("kernel", "first build, PoCL", "first build, checked", "cached", "extra bytes for each touched"), rows
