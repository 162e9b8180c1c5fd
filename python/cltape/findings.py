"""Collects what cltape finds during one test, from this process and from those that the test starts."""
from __future__ import annotations

import ctypes
import functools
import os
import tempfile
from dataclasses import dataclass, field

_TELL = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p)
_REPORT_FOLDER = "CLTAPE_REPORT"


@functools.cache
def _drop_in() -> ctypes.CDLL:
    """The launcher has preloaded it."""
    library = ctypes.CDLL(None)
    library.CltapeEndTest.restype = ctypes.c_bool
    return library


@dataclass
class Findings:
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # They are no faults, but may explain one.
    called: bool = False  # Whether the test used OpenCL.


class Watch:
    """From its creation to end(), findings are the test's, and the launcher hears nothing of them."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cltape-test-")
        self._launchers_folder = os.environ[_REPORT_FOLDER]
        _drop_in().CltapeBeginTest(os.fsencode(self._folder.name))
        os.environ[_REPORT_FOLDER] = self._folder.name

    def end(self, failed: bool) -> Findings:
        findings = Findings()

        def tell(status: int, message: bytes) -> None:
            (findings.failures if status else findings.notes).append(message.decode(errors="replace"))

        os.environ[_REPORT_FOLDER] = self._launchers_folder
        findings.called = _drop_in().CltapeEndTest(ctypes.c_bool(failed), _TELL(tell))
        self._folder.cleanup()
        return findings


def note_failed_test(message: str) -> None:
    """For the launcher's SARIF file, and its table of devices."""
    _drop_in().CltapeNoteFailedTest(message.encode(errors="replace"))
