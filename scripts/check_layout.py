"""Checks who may include whom, where the system's headers are, and folders' sizes, as docs/architecture.md says."""
from __future__ import annotations

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator

# Each uses only those before it.
LIBRARIES = ("base", "api", "language", "model", "trace", "backends", "recorder", "engine",
             "simulator", "analysis", "dropin", "testkit", "cli")
# What ships in other people's processes, and the command, do without these, though they come earlier.
EXCLUDED = {"dropin": {"analysis"}, "cli": {"testkit"}}
MOST_FILES = 22

SYSTEM_FOLDER = "base/os/linux/"
COPIED_FOLDER = "analysis/reproducer/exported/"  # Its files are written into reproducers, which can't need cltape.
# Headers that end in .h, and belong neither to cltape nor to the system.
LIBRARY_HEADER = re.compile(
    r"(CL|clang|fmt|gmock|gtest|lld|llvm|sanitizer|sodium)/.*|(cxxabi|png|xxhash|zstd\w*|utf8)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)


def files_in(root: Path, *folders: str) -> list[Path]:
    return sorted(path.relative_to(root) for folder in folders for path in (root / folder).rglob("*")
                  if path.is_file() and "__pycache__" not in path.parts)


def spelling(path: Path) -> str:
    """How an #include names the file."""
    if len(path.parts) > 2 and path.parts[1] == "include":
        return "/".join(path.parts[2:])
    if len(path.parts) > 2 and path.parts[1] == "templates":
        return "cltape/" + "/".join(path.parts[2:]).removesuffix(".in")
    return path.as_posix()


def include_problems(root: Path) -> Iterator[str]:
    sources = [path for path in files_in(root, *LIBRARIES) if path.suffix in (".h", ".cc", ".in")]
    owners = {spelling(path): path.parts[0] for path in sources}
    for path in sources:
        if path.as_posix().startswith(COPIED_FOLDER):
            continue
        user = path.parts[0]
        allowed = set(LIBRARIES[:LIBRARIES.index(user) + 1]) - EXCLUDED.get(user, set())
        is_public = spelling(path).startswith("cltape/") and spelling(path).endswith(".h")
        for name in INCLUDE.findall(RAW_STRING.sub("", (root / path).read_text(encoding="utf-8"))):
            if name not in owners:
                is_system = name.endswith(".h") and not LIBRARY_HEADER.fullmatch(name)
                if is_system and not path.as_posix().startswith(SYSTEM_FOLDER):
                    yield f"{path} includes {name}; the system's headers belong in {SYSTEM_FOLDER}"
            elif owners[name] not in allowed:
                yield f"{path} includes {name}, but {user}/ may not use {owners[name]}/"
            elif is_public and not name.startswith("cltape/"):
                yield f"{path} is installed, and includes {name}, which is not"


def crowded_folders(root: Path) -> Iterator[str]:
    sizes = Counter(path.parent for path in files_in(root, *LIBRARIES, "bench", "cmake", "scripts", "tests"))
    for folder, size in sizes.items():
        if size > MOST_FILES:
            yield f"{folder}/ has {size} files; past {MOST_FILES}, give it rooms"


def main() -> None:
    root = Path(sys.argv[1])
    if problems := [*include_problems(root), *crowded_folders(root)]:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
