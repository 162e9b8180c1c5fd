"""Counts a trace's calls by function, with nothing of cltape but the files that it installs.

    protoc -I PREFIX/include/cltape --python_out . trace.proto
    PYTHONPATH=. python3 count_calls.py TRACE PREFIX/share/cltape/functions.txt

It needs the packages protobuf and zstandard. It verifies no checksum: `cltape check` does.
"""
from __future__ import annotations

import importlib
import re
import struct
import sys
from collections import Counter
from pathlib import Path
from typing import BinaryIO, Iterator

trace_pb2 = importlib.import_module("trace_pb2")
zstandard = importlib.import_module("zstandard")

FILE_HEADER = struct.Struct("<8sH14xQ8x")
BLOCK_HEADER = struct.Struct("<BB2xIIIQ16x")
JOURNAL_HEAD = struct.Struct("<QI4x")
RECORDS, JOURNAL = 4, 5


def records_messages(file: BinaryIO) -> Iterator[bytes]:
    signature, major, length = FILE_HEADER.unpack(file.read(FILE_HEADER.size).ljust(FILE_HEADER.size))
    if signature != b"\x89CLTAPE\n" or major != 1:
        raise SystemExit(f"{file.name} is not a trace of format 1")
    sealed: Counter[tuple[int, int]] = Counter()
    journals: dict[tuple[int, int], bytes] = {}
    while file.tell() < length:
        kind, codec, size, process, stream, _ = BLOCK_HEADER.unpack(file.read(BLOCK_HEADER.size))
        padding = -file.tell() % 8
        payload = file.read(size)
        if kind == RECORDS:
            sealed[process, stream] += 1
            yield zstandard.decompress(payload) if codec == 1 else payload
        elif kind == JOURNAL:
            journals[process, stream] = payload[padding:]
    for owner, journal in journals.items():
        sequence, size = JOURNAL_HEAD.unpack_from(journal)
        if sequence == sealed[owner]:
            yield journal[JOURNAL_HEAD.size:][:size]


def main(trace: str, functions: str) -> None:
    names = dict(re.findall(r"^ *(\d+) .*? (\w+)\(", Path(functions).read_text(), re.MULTILINE))
    counts: Counter[str] = Counter()
    with open(trace, "rb") as file:
        for message in records_messages(file):
            records = trace_pb2.Records.FromString(message).records
            entries = (record.entry for record in records if record.HasField("entry"))
            counts.update(entry.name.decode() or "cl" + names[str(entry.function)] for entry in entries)
    for function, count in counts.most_common():
        print(count, function)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
