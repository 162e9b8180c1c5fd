"""With several devices, pytest runs once on each, and would leave only the last run in JUnit's file."""
from __future__ import annotations

import functools
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest


def _shared_file(config: pytest.Config) -> Path | None:
    given = config.known_args_namespace
    devices = (given.cltape_device or [""])[-1]
    path = getattr(given, "xmlpath", None)
    if not path or (devices != "all" and "," not in devices) or hasattr(config, "workerinput"):
        return None
    return Path(config.invocation_params.dir, os.path.expanduser(os.path.expandvars(path)))


def start_afresh(config: pytest.Config) -> None:
    """Before the first run."""
    if path := _shared_file(config):
        path.unlink(missing_ok=True)


def add_to_earlier_devices(config: pytest.Config) -> None:
    """Before each run."""
    path = _shared_file(config)
    if path is None:
        return
    earlier = list(ElementTree.parse(path).getroot()) if path.exists() else []
    path.unlink(missing_ok=True)
    config.add_cleanup(functools.partial(_join, path, earlier))


def _join(path: Path, earlier: list[ElementTree.Element]) -> None:
    chosen = Path(os.environ.get("CLTAPE_DEVICE", "portable"))
    device = chosen.parent.name or chosen.name  # The launcher copies a file to a folder with the device's number.
    root = ElementTree.parse(path).getroot() if path.exists() else ElementTree.Element("testsuites")
    for case in root.iter("testcase"):
        case.set("classname", f"{device}.{case.get('classname')}")
    root[:0] = earlier
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
