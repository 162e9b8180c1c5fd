"""What ten times the load costs on the simulator and under pytest, in CPU time and in peak memory."""
from __future__ import annotations

from typing import Iterator, Sequence

from jobs import growth
from machine import Machine, Outcome, Table, Word, duration

# The name in loads.cc, the words for it, and the smaller size.
LOADS = (("items", "work-items in a launch", 20_000_000), ("bytes", "bytes that a launch writes", 4_000_000),
         ("barriers", "barriers in a group", 100_000), ("launches", "launches", 10_000),
         ("commands", "launches in a command buffer", 3_000))
TESTS = {"sim": 100, "record": 8, "replay": 8}
PYTHON = "/usr/bin/python3"  # Debian's is the one that has PyOpenCL.

SUITE = """
import numpy as np
import pyopencl as cl
import pytest


@pytest.fixture(scope="session")
def device():
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    program = cl.Program(context, "kernel void twice(global int* x) { *x *= 2; }").build()
    return cl.CommandQueue(context), program.twice


@pytest.mark.parametrize("number", range(COUNT))
def test_twice(device, number):
    queue, twice = device
    value = np.array([number], np.int32)
    data = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
    twice(queue, (1,), None, data)
    cl.enqueue_copy(queue, value, data)
    assert value[0] == 2 * number
"""


def row(work: str, command: str, small: Outcome, large: Outcome) -> Sequence[str]:
    return work, f"`{command}`", duration(small.cpu_seconds), duration(large.cpu_seconds), growth(small, large)


def sizes(machine: Machine, usual: int) -> tuple[int, int]:
    return machine.count(usual), machine.count(10 * usual)


def simulated(machine: Machine) -> Iterator[Sequence[str]]:
    profile = machine.folder / "profile.txt"
    extensions = "CL_DEVICE_EXTENSIONS "
    profile.write_text(machine.cltape("sim", "--", "clinfo", "--raw").output.replace(
        extensions, extensions + "cl_khr_command_buffer "))

    def costs(name: str, count: int) -> dict[str, Outcome]:
        program: list[Word] = ["--", machine.build / "bench" / "loads", name, count]
        machine.trace.unlink(missing_ok=True)
        return {"sim -o": machine.cltape("sim", "--device", profile, "-o", machine.trace, *program),
                "replay": machine.cltape("replay", machine.trace, *program)}

    for name, words, usual in LOADS:
        costs(name, 1)  # Fills the cache of kernels.
        small, large = (costs(name, count) for count in sizes(machine, usual))
        # A replay runs no kernel.
        for command in small if name in ("launches", "commands") else ["sim -o"]:
            yield row(f"{machine.count(usual):,} {words}", command, small[command], large[command])


def suites(machine: Machine) -> Iterator[Sequence[str]]:
    def run(mode: str, count: int) -> Outcome:
        folder = machine.folder / f"suite-{count}"
        folder.mkdir(exist_ok=True)
        (folder / "test_suite.py").write_text(SUITE.replace("COUNT", str(count)))
        return machine.run(["env", "-C", folder, f"PYTHONPATH={machine.build / 'python'}", PYTHON, "-m", "pytest", "-q",
                            f"--cltape={mode}"])

    for mode, usual in TESTS.items():
        yield row(f"{machine.count(usual):,} tests", f"pytest --cltape={mode}",
                  *(run(mode, count) for count in sizes(machine, usual)))


def table(machine: Machine) -> Table:
    heads = ("load", "command", "CPU time", "at ten times the load", "growth of time / memory")
    return heads, [*simulated(machine), *suites(machine)]
