"""The `cltape` command that belongs to this package."""
from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def path() -> Path:
    """A wheel has it inside the package, and a build folder beside its python/."""
    package = Path(__file__).resolve().parent
    for prefix in (package, package.parent.parent):
        if (prefix / "bin" / "cltape").is_file():
            return prefix / "bin" / "cltape"
    raise FileNotFoundError(f"{package} has no cltape command; pip install the checkout, or build it and put "
                            "build/python on PYTHONPATH")


def become(arguments: list[str]) -> NoReturn:
    """Replaces this process with the command."""
    sys.stdout.flush()
    sys.stderr.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(path(), ["cltape", *arguments])


def main() -> NoReturn:
    become(sys.argv[1:])
