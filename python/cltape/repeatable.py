"""Makes the global generators of random numbers repeat, whichever tests have run before."""
from __future__ import annotations

import importlib
import importlib.util
import random
import zlib

import pytest


def name_in_module(item: pytest.Item) -> str:
    """Unlike its node id, this doesn't depend on where pytest was started."""
    chain = item.listchain()
    last_file = max(index for index, node in enumerate(chain) if isinstance(node, pytest.File))
    return "::".join(node.name for node in chain[last_file + 1:])


def seed(name: str) -> None:
    number = zlib.crc32(name.encode(errors="backslashreplace"))
    random.seed(number)
    if importlib.util.find_spec("numpy") is not None:
        importlib.import_module("numpy.random").seed(number)


class Seeds:
    """A plugin that seeds them for each module's import, and for each test with its fixtures."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            seed(collector.path.name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        seed(name_in_module(item))
