"""Runs one test in a pytest of its own, as a request in a JSON file says, and writes its reports beside that."""
from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path
from typing import Any, Generator

import pytest

SKIPPED = 77
MARK = "CLTAPE_PYTEST_ALONE"  # Tells the plugin in this process to do nothing.

# The run that started this one has chosen the test, and keeps the records.
_OPTIONS: dict[str, Any] = {"keyword": "", "markexpr": "", "deselect": None, "pyargs": False, "lf": False,
                            "failedfirst": False, "newfirst": False, "stepwise": False, "cacheclear": False,
                            "xmlpath": None, "numprocesses": None, "dist": "no", "tx": [], "looponfail": False,
                            "no_header": True, "no_summary": True, "report_log": None}


class OneTest:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
        self.reports: list[pytest.TestReport | pytest.CollectReport] = []
        self.serialized: list[Any] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        """Only those of the test's own file, since another's conftest.py may call OpenCL."""
        vars(early_config.known_args_namespace).update(file_or_dir=[self._request["file"]], pyargs=False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        vars(config.option).update(_OPTIONS, basetemp=self._request["basetemp"])
        config.args = config.option.file_or_dir = [self._request["file"]]
        self._config = config
        yield

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        for name in ("lfplugin", "nfplugin"):
            if session.config.pluginmanager.has_plugin(name):
                session.config.pluginmanager.unregister(name=name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[pytest.Item] | None:
        """Leaves out the module's other tests, so that n tests don't cost n times n."""
        return None if name in self._request["names"] else []

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        from cltape.repeatable import name_in_module
        items[:] = [item for item in items if name_in_module(item) == self._request["name"]][:1]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)
        self.serialized.append(self._config.hook.pytest_report_to_serializable(config=self._config, report=report))


def advance_clock() -> None:
    """A seed that is taken from the clock would pass for a constant within one second."""
    seconds, nanoseconds = time.time, time.time_ns
    setattr(time, "time", lambda: seconds() + 1)
    setattr(time, "time_ns", lambda: nanoseconds() + 10**9)


def main() -> int:
    request = json.loads(Path(sys.argv[1]).read_text())
    sys.path[:] = request["path"]
    from cltape.repeatable import Seeds, seed
    checks_recording = request["records"] and "CLTAPE_REPLAY" in os.environ
    if checks_recording:
        advance_clock()
    os.environ[MARK] = "1"
    seed("")
    test = OneTest(request)
    status = pytest.main(request["arguments"], plugins=[test, Seeds()])
    if not checks_recording:
        Path(request["reports"]).write_text(json.dumps(test.serialized, default=str))
    return SKIPPED if status == 0 and any(report.skipped for report in test.reports) else int(status)


if __name__ == "__main__":
    sys.exit(main())
