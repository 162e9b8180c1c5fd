"""Runs each test, and puts what cltape finds into its reports."""
from __future__ import annotations

import warnings
from functools import partial
from pathlib import Path
from typing import Any, Generator

import pytest
from _pytest.runner import runtestprotocol

from cltape import one_test, options, tapes
from cltape.findings import Findings, Watch, note_failed_test


def _fail(item: pytest.Item, reports: list[pytest.TestReport], text: str) -> None:
    """The finding comes first, since an exception is often only its consequence."""
    if not reports:
        reports.append(pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "call"))
        reports.append(pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "teardown"))
    report = next((one for one in reports if one.when == "call"), reports[0])
    earlier = f"\n\n{report.longreprtext}" if report.failed else ""
    vars(report).pop("wasxfail", None)
    report.outcome = "failed"
    report.longrepr = text + earlier


class Verdicts:
    def __init__(self, mode: str) -> None:
        self._mode = mode
        # In a replay, what the stub has answered here may be kept: by any test's fixtures, or by a module's import.
        self._test_called = False
        self._calling_files: set[Path] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        watch = Watch() if self._mode == "replay" and isinstance(collector, pytest.File) else None
        yield
        if watch and watch.end(failed=False).called:
            self._calling_files.add(collector.path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """Holds the reports back until the teardown is over, since a kernel may run only then."""
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        expected = tuple(f"hazard: {kind}:" for kind in options.marked(item).get("hazards", []))
        lacks_tape = self._mode == "replay" and not tapes.tape_of(item).exists()
        is_clean = not self._test_called and item.path not in self._calling_files
        run = self._run_here if self._mode == "sim" or (lacks_tape and is_clean) else self._run_alone
        reports, findings = run(item, nextitem)
        if lacks_tape and findings.called:
            for report in (one for one in reports if one.failed and one.when != "teardown"):
                report.outcome = "passed"  # It has failed on the stub, which says nothing.
            findings.failures = [f"there is no trace {tapes.tape_of(item)}\n"
                                 f"  Record it on a machine with a device: {tapes.record_command(item)}"]

        failures = [options.suggested_in(one) for one in findings.failures if not one.startswith(expected)]
        notes = [options.suggested_in(one) for one in findings.notes if not one.startswith(expected)]
        for message in failures:
            note_failed_test(message)
        if failures:
            _fail(item, reports, "\n".join(f"cltape: {message}" for message in failures))
        if failed := next((report for report in reports if report.failed), None):
            failed.sections += [("cltape", note) for note in notes]
        for note in notes if failed is None else []:
            item.ihook.pytest_warning_recorded.call_historic(kwargs={
                "warning_message": warnings.WarningMessage(UserWarning(f"cltape: {note}"), UserWarning, str(item.path),
                                                           (item.location[1] or 0) + 1),
                "when": "runtest", "nodeid": item.nodeid, "location": None})
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _run_here(self, item: pytest.Item, nextitem: pytest.Item | None) -> tuple[list[pytest.TestReport], Findings]:
        reports: list[pytest.TestReport] = []
        watch = Watch()
        try:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        finally:
            findings = watch.end(failed=any(report.failed for report in reports))
        self._test_called |= findings.called
        return reports, findings

    def _run_alone(self, item: pytest.Item, nextitem: pytest.Item | None) -> tuple[list[pytest.TestReport], Findings]:
        watch = Watch()
        try:
            run = tapes.run_on_tape(item)
        finally:
            findings = watch.end(failed=False)
        # Tests that ran here have left the fixtures that this one might have used.
        setup_state: Any = item.session._setupstate
        teardown = pytest.CallInfo[None].from_call(partial(setup_state.teardown_exact, nextitem), "teardown")
        if teardown.excinfo is not None:
            run.reports.append(item.ihook.pytest_runtest_makereport(item=item, call=teardown))

        findings.failures = [one for one in findings.failures if not one.startswith("the program has run ")]
        explained = findings.failures or (run.status == 1 and any(report.failed for report in run.reports))
        if not run.reports or (not explained and run.status not in (0, one_test.SKIPPED)):
            findings.failures.append(f"the test's own process ended with status {run.status}:\n{run.output}")
        else:
            said = [line for line in run.output.splitlines() if line.startswith("cltape: ")]
            run.reports[-1].sections += [("cltape", "\n".join(said))] if said else []
        return run.reports, findings
