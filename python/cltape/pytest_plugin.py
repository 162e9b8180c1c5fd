"""The plugin for pytest: `pytest --cltape=sim`, `--cltape=record` and `--cltape=replay`.

pytest starts itself again under a launcher. For sim, the tests run in that process. For record and replay it only lists
them, on a stub that shows the recorded devices, and each test that has a tape runs in a process of its own.
"""
from __future__ import annotations

import argparse
import os
import sys

import pytest

from cltape import command, junit, one_test, options, tapes
from cltape.repeatable import Seeds, seed
from cltape.verdicts import Verdicts

_LAUNCHED = "CLTAPE_PYTEST"  # The mode of the launcher that this process is under.


def _launcher_for(config: pytest.Config) -> list[str]:
    given = config.known_args_namespace
    words = options.for_command(given)
    sarif = [f"--sarif={given.cltape_sarif}"] if given.cltape_sarif else []
    if given.cltape == "sim":
        return ["sim", *words, *sarif]
    if given.cltape == "record":
        tapes.record_devices(config)
    devices = tapes.tape_of_devices(config)
    os.environ.setdefault("PYTHONHASHSEED", "0")  # The order of a set can end up in a kernel's source.
    return ["run", "--stub", *([f"--platforms-of={devices}"] if devices.exists() else []), *sarif]


def _is_active(given: argparse.Namespace) -> bool:
    return given.cltape is not None and one_test.MARK not in os.environ


def _launch(config: pytest.Config) -> None:
    """Returns only under the launcher."""
    mode = config.known_args_namespace.cltape
    if os.environ.get(_LAUNCHED) == mode and "CLTAPE_REPORT" in os.environ:
        return
    try:
        command.path()
    except FileNotFoundError as error:
        raise pytest.UsageError(error) from None
    launcher = _launcher_for(config)
    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    junit.start_afresh(config)
    os.environ[_LAUNCHED] = mode
    command.become([*launcher, "--", sys.executable, *sys.orig_argv[1:]])


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_to(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may call OpenCL as it is imported."""
    if _is_active(early_config.known_args_namespace):
        _launch(early_config)
        if early_config.known_args_namespace.cltape in options.TAPES:
            seed("")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cltape(hazards, ignore, runs, changed_kernels, ulp, tolerance): the kinds of "
                                       "hazard that a test may have, and the options of its tape")
    if one_test.MARK in os.environ:
        return
    options.for_command(config.option)
    if not _is_active(config.option):
        return
    vars(config.known_args_namespace).update(vars(config.option))  # If a conftest.py has loaded this plugin.
    _launch(config)
    junit.add_to_earlier_devices(config)
    config.pluginmanager.register(Verdicts(config.option.cltape))
    if config.option.cltape in options.TAPES:
        config.pluginmanager.register(Seeds())
