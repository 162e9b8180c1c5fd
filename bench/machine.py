"""Runs the workloads and the cltape command, and takes their times and memory."""
from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Sequence, Union

Word = Union[str, int, Path]
Table = tuple[Sequence[str], list[Sequence[str]]]  # The heads of the columns, and the rows.


@dataclass(frozen=True)
class Outcome:
    output: str
    process_seconds: float
    peak_bytes: int  # Of the largest process.
    cpu_seconds: float  # Of all processes.

    @property
    def seconds(self) -> float:
        """Those that a workload gave for its timed part."""
        return float(self.output)


@dataclass(frozen=True)
class Machine:
    build: Path
    folder: Path
    rounds: int
    divisor: int  # Shrinks all work, for a run that only shows that each row can be measured.

    @property
    def trace(self) -> Path:
        return self.folder / "bench.cltape"

    def count(self, usual: int) -> int:
        return max(1, usual // self.divisor)

    def plain(self, *workload: Word) -> list[Word]:
        return [self.build / "bench" / "plain", *workload]

    def run(self, command: Sequence[Word], keep_output: bool = True, status: int = 0) -> Outcome:
        words = [str(word) for word in command]
        with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(words, stdout=output if keep_output else subprocess.DEVNULL, stderr=errors)
            _, ending, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ending)
            errors.seek(0)
            output.seek(0)
            if process.returncode != status:
                raise SystemExit(f"{' '.join(words)} ended with status {process.returncode}:\n"
                                 + errors.read().decode(errors="replace"))
            return Outcome(output.read(), seconds, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)

    def cltape(self, *arguments: Word, keep_output: bool = True, status: int = 0) -> Outcome:
        return self.run([self.build / "bin" / "cltape", *arguments], keep_output, status)

    def bare(self, *workload: Word) -> Outcome:
        return self.run(self.plain(*workload))

    def in_process(self, backend: str, *workload: Word) -> Outcome:
        return self.run([self.build / "bench" / "in_process", backend, *workload])

    def launched(self, launcher: str, *workload: Word) -> Outcome:
        return self.cltape(launcher, "--", *self.plain(*workload))

    def recorded(self, *workload: Word) -> Outcome:
        self.trace.unlink(missing_ok=True)
        return self.cltape("record", "-o", self.trace, "--", *self.plain(*workload))

    def replayed(self, *workload: Word) -> Outcome:
        """From the trace of the last recorded()."""
        return self.cltape("replay", self.trace, "--", *self.plain(*workload))

    @contextmanager
    def empty_caches(self) -> Iterator[list[Word]]:
        """The words to put before a command so that neither cltape nor the driver knows its kernels."""
        with tempfile.TemporaryDirectory(dir=self.folder) as cache:
            yield ["env", f"XDG_CACHE_HOME={cache}", f"POCL_CACHE_DIR={cache}"]

    def medians(self, *measures: Callable[[], float], repeats: int = 1) -> list[float]:
        """The measures take turns, so that a change in the machine's load hits all alike."""
        count = self.rounds * (repeats if self.divisor == 1 else 1)
        rounds = [[measure() for measure in measures] for _ in range(count)]
        return [statistics.median(values) for values in zip(*rounds)]


def duration(seconds: float) -> str:
    for unit, factor in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3)):
        if seconds * factor < 999.5:
            return f"{seconds * factor:.3g} {unit}"
    return f"{seconds:.3g} s"
