"""Where the tapes are, and how a test is run on its own."""
from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from cltape import command, list_devices, one_test, options
from cltape.repeatable import name_in_module

_DEVICES = "devices.cltape"
_STARTING_PATH = list(sys.path)  # Before pytest adds the tests' folders.


def _chosen_folder(config: pytest.Config) -> Path | None:
    chosen = config.known_args_namespace.cltape_dir or os.environ.get("CLTAPE_TRACE_DIR")
    return config.invocation_params.dir / chosen if chosen else None


def _file_name(name: str) -> str:
    """No two names give the same file."""
    function, bracket, parameters = name.partition("[")
    dotted = function.replace("::", ".") + bracket + parameters
    plain = re.sub(r"[^\w.,=+\[\]-]+", "_", dotted, flags=re.ASCII)[:120]
    if plain != dotted:
        plain += "-" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
    return plain + ".cltape"


def tape_of(item: pytest.Item) -> Path:
    folder = item.path.parent / "traces" / item.path.stem
    if chosen := _chosen_folder(item.config):
        inside = item.path.is_relative_to(item.config.rootpath)
        module = item.path.relative_to(item.config.rootpath) if inside else Path(item.path.name)
        folder = chosen / module.with_suffix("")
    return folder / _file_name(name_in_module(item))


def tape_of_devices(config: pytest.Config) -> Path:
    """pytest's root can depend on where it is started, so one that is there already counts."""
    if chosen := _chosen_folder(config):
        return chosen / _DEVICES
    root = config.rootpath
    given = [config.invocation_params.dir / word.split("::")[0] for word in config.known_args_namespace.file_or_dir]
    places = [folder / "traces" / _DEVICES for start in (root, *given) for folder in (start, *start.parents)]
    return next((place for place in (*places, *sorted(root.glob(f"*/traces/{_DEVICES}"))) if os.path.isfile(place)),
                places[0])


def record_devices(config: pytest.Config) -> None:
    driver = [word for word in options.for_command(config.known_args_namespace) if word.startswith("--driver=")]
    run = subprocess.run([command.path(), "tape", tape_of_devices(config), *driver, "--", sys.executable, "-I",
                          list_devices.__file__], env={**os.environ, "CLTAPE_MODE": "record"},
                         stderr=subprocess.PIPE, errors="replace")
    if run.returncode != 0:
        raise pytest.UsageError(f"--cltape=record needs an OpenCL device:\n{run.stderr}")


def record_command(item: pytest.Item) -> str:
    test = f"{os.path.relpath(item.path, item.config.invocation_params.dir)}::{name_in_module(item)}"
    folder = item.config.option.cltape_dir
    return shlex.join(["pytest", "--cltape=record", *([f"--cltape-dir={folder}"] if folder else []), test])


def _arguments_for(item: pytest.Item) -> list[str]:
    words = list(item.config.invocation_params.args)
    if item.config.pluginmanager.has_plugin("_cov"):
        end = words.index("--") if "--" in words else len(words)
        words[end:end] = ["--cov-append", "--cov-report=", "--cov-fail-under=0"]
    return words


def _launcher_for(item: pytest.Item) -> list[str]:
    """Nothing for a replay with no tape: the process then gets the stub, as this one has."""
    if item.config.option.cltape == "replay" and not tape_of(item).exists():
        return []
    return [str(command.path()), "tape", str(tape_of(item)), "--check", "--may-not-call",
            f"--skip-status={one_test.SKIPPED}", f"--record-command={record_command(item)}",
            *options.for_command(item.config.option, options.marked(item)), "--"]


@dataclass
class TapedRun:
    status: int
    reports: list[pytest.TestReport]
    output: str


def run_on_tape(item: pytest.Item) -> TapedRun:
    """In a new process, so that a tape has all that its test needs, whichever test would set that up first."""
    config = item.config
    records = config.option.cltape == "record"
    shown = config.option.capture == "no" or config.option.usepdb or config.option.trace
    with tempfile.TemporaryDirectory(prefix="cltape-test-") as name:
        folder = Path(name)
        (folder / "request").write_text(json.dumps({
            "path": _STARTING_PATH, "arguments": _arguments_for(item), "records": records, "file": str(item.path),
            "name": name_in_module(item), "reports": str(folder / "reports"), "basetemp": str(folder / "tmp"),
            "names": [getattr(node, "originalname", node.name) for node in item.listchain()]}))
        run = subprocess.run([*_launcher_for(item), sys.executable, one_test.__file__, folder / "request"],
                             env={**os.environ, "CLTAPE_MODE": config.option.cltape}, cwd=config.invocation_params.dir,
                             stdout=None if shown else subprocess.PIPE, stderr=None if shown else subprocess.STDOUT,
                             errors="replace")
        written: list[Any] = json.loads((folder / "reports").read_text()) if (folder / "reports").exists() else []
    for data in written:
        data["nodeid"] = item.nodeid
        if isinstance(data["longrepr"], list):  # Of a skip; JSON has no tuples.
            data["longrepr"] = tuple(data["longrepr"])
        data["location"] = tuple(data["location"])
    reports = [config.hook.pytest_report_from_serializable(config=config, data=data) for data in written]
    return TapedRun(run.returncode, reports, run.stdout or "")
