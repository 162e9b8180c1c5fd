"""Reads the four files of api/table; each explains its own syntax."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

HANDLE_KINDS = {
    "cl_platform_id": "platform",
    "cl_device_id": "device",
    "cl_context": "context",
    "cl_command_queue": "queue",
    "cl_mem": "buffer",
    "cl_sampler": "sampler",
    "cl_program": "program",
    "cl_kernel": "kernel",
    "cl_event": "event",
    "cl_command_buffer_khr": "command_buffer",
    "cl_mutable_command_khr": "mutable_command",
    "cl_semaphore_khr": "semaphore",
    "cl_accelerator_intel": "accelerator",
}
OBJECT_KINDS = {*HANDLE_KINDS.values(), "image", "pipe", "svm"}


@dataclass
class Parameter:
    type: str
    name: str
    role: str = "number"
    kind: str = "none"
    group: str = "none"
    access: str = "names"
    length_from: str = ""
    fixed_length: int = 0

    @property
    def element(self) -> str:
        """The type without const and stars."""
        return self.type.removeprefix("const ").rstrip("*")


@dataclass
class Function:
    number: int
    version: str
    extension: bool
    category: str
    result: str
    returns: str
    kind: str
    name: str
    parameters: list[Parameter]
    like: str

    @property
    def fetched(self) -> bool:
        return self.version == "fetched"


@dataclass
class Constant:
    name: str
    type: str = ""
    changes: bool = False
    value: str = ""


@dataclass
class Group:
    name: str
    kind: str
    constants: list[Constant] = field(default_factory=list)


def lines(path: Path) -> Iterator[str]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            yield line


def match(pattern: str, text: str) -> tuple[str, ...]:
    found = re.fullmatch(pattern, text)
    if not found:
        raise ValueError(f"cannot read this entry of the table: {text}")
    return found.groups("")


def read_groups(path: Path) -> list[Group]:
    groups: list[Group] = []
    for line in lines(path):
        if not line.startswith(" "):
            name, kind = match(r"(\w+) ?(\w*):", line)
            groups.append(Group(name, kind or "query"))
            continue
        value_type, changes, prefix, names = match(r" +(?:(\S+) )?(changes )?(CL_\w*): (.*)", line)
        for word in names.split():
            name, _, value = word.partition("=")
            groups[-1].constants.append(Constant(prefix + name, value_type, bool(changes), value))
    return groups


def read_extensions(path: Path) -> dict[str, list[str]]:
    """The functions of each, without "cl"."""
    extensions: dict[str, list[str]] = {}
    functions: list[str] = []
    for line in lines(path):
        name, colon, rest = line.partition(":")
        if colon:
            functions = extensions[name] = rest.split()
        elif line.startswith(" "):
            functions += line.split()
        else:
            extensions.update({plain: [] for plain in line.split()})
    return extensions


def read_parameter(text: str, groups: set[str]) -> Parameter:
    c_type, name, notes = match(r"(.+?) (\w+)(?: \[(.*)\])?", text)
    parameter = Parameter(c_type, name)
    parameter.kind = HANDLE_KINDS.get(parameter.element, "none")
    if parameter.element in groups:
        parameter.group = parameter.element
    if c_type in HANDLE_KINDS:
        parameter.role = "handle"
    elif c_type == "const char*":
        parameter.role = "text"
    elif "*" in c_type and not notes:
        raise ValueError(f"a pointer needs a role: {text}")
    if notes:
        parameter.role, *words = notes.split()
        for word in words:
            if word in ("reads", "writes"):
                parameter.access = word
            elif word in OBJECT_KINDS:
                parameter.kind = word
            elif word in groups:
                parameter.group = word
            elif word.isdigit():
                parameter.fixed_length = int(word)
            else:
                parameter.length_from = word
    return parameter


def read_functions(path: Path, groups: set[str]) -> list[Function]:
    shorthands: dict[str, list[str]] = {}

    def expand(text: str) -> list[str]:
        return [one for part in text.split(", ") if part for one in shorthands.get(part, [part])]

    functions = []
    for line in lines(path):
        if " = " in line:
            name, text = line.split(" = ")
            shorthands[name] = expand(text)
            continue
        number, extension, version, category, result, note, name, text, like = match(
            r"(\d+) (ext)?(\d\.\d|fetched) (\w+) ([\w*]+)(?:\[(\w+)\])? (\w+)\((.*)\)(?: like (\w+))?", line
        )
        kind = note if note in OBJECT_KINDS else HANDLE_KINDS.get(result, "none")
        returns = "object" if kind != "none" else note or {"cl_int": "status", "void": "nothing"}[result]
        parameters = [read_parameter(part, groups) for part in expand(text)]
        is_extension = bool(extension) or version == "fetched"
        functions.append(
            Function(int(number), version, is_extension, category, result, returns, kind, name, parameters,
                     like or name)
        )
    if [function.number for function in functions] != list(range(1, len(functions) + 1)):
        raise ValueError("function numbers must count up from 1")
    return functions
