"""Fills a template from the table: generate.py TEMPLATE OUTPUT.

The lines between "//@ each LIST" and "//@ end" are repeated for each row of LIST, with $field
replaced. "//@ each LIST field=value" keeps the matching rows. The *_row functions give the fields.
"""

import re
import sys
from pathlib import Path
from string import Template

import table

Row = dict[str, str]


def constant(name: str) -> str:
    """cl_mem_flags -> kMemFlags"""
    return "k" + name.removeprefix("cl_").title().replace("_", "")


def parameter_entry(parameter: table.Parameter, names: list[str]) -> str:
    is_pointer = "*" in parameter.type and parameter.element != "void"
    fields = [
        f"Param::{constant(parameter.name)}",
        f'"{parameter.name}"',
        f"Role::{constant(parameter.role)}",
        f"ObjectKind::{constant(parameter.kind)}",
        f"EnumGroup::{constant(parameter.group)}",
        f"Access::{constant(parameter.access)}",
        str(names.index(parameter.length_from) if parameter.length_from else -1),
        str(parameter.fixed_length),
        f"sizeof({parameter.element})" if is_pointer else "1",
    ]
    return "{" + ", ".join(fields) + "}"


def function_row(function: table.Function, extensions: dict[str, list[str]]) -> Row:
    parameters = function.parameters
    names = [parameter.name for parameter in parameters]
    digits = "10" if function.fetched else function.version.replace(".", "")
    status = "errcode_ret" if "errcode_ret" in names else "nullptr"
    handles = [parameter.name for parameter in parameters if parameter.role == "handle"]
    return {
        "number": str(function.number),
        "name": function.name,
        "version": function.version,
        "version_number": digits,
        "extension": str(function.extension).lower(),
        "extension_name": next((name for name, own in extensions.items() if function.name in own), ""),
        "fetched": str(function.fetched).lower(),
        "in_old_headers": str(not function.fetched and digits <= "30").lower(),
        "like": function.like,
        "interface": "none" if function.fetched else "Backend" if function.extension else f"ICL{digits}",
        "category": constant(function.category),
        "result": function.result,
        "returns": constant(function.returns),
        "kind": constant(function.kind),
        "count": str(len(parameters)),
        "parameters": ", ".join(f"{parameter.type} {parameter.name}" for parameter in parameters),
        "types": ", ".join(parameter.type for parameter in parameters),
        "arguments": ", ".join(names),
        "then_arguments": "".join(f", {name}" for name in names),
        "errcode_ret": status,
        "first_handle": handles[0] if handles else "nullptr",
        "has_callback": str(any(parameter.role == "callback" for parameter in parameters)).lower(),
        "entries": ", ".join(parameter_entry(parameter, names) for parameter in parameters),
        "from_call": ", ".join(
            "&status" if parameter.role == "status" else f"call.At<{parameter.type}>({index})"
            for index, parameter in enumerate(parameters)
        ),
    }


def constant_row(group: table.Group, entry: table.Constant, groups: dict[str, table.Group]) -> Row:
    name = entry.type.removesuffix("[]") or "unknown"
    answer = groups[name].kind if name in groups else "object" if name in table.OBJECT_KINDS else name
    return {
        "group": constant(group.name),
        "group_kind": group.kind,
        "name": entry.name,
        "type": constant(answer),
        "array": str(entry.type.endswith("[]")).lower(),
        "kind": constant(name if name in table.OBJECT_KINDS else "none"),
        "value_group": constant(name if name in groups else "none"),
        "changes": str(entry.changes).lower(),
        "value": entry.value,
        "has_value": str(bool(entry.value)).lower(),
    }


def read_lists(folder: Path) -> dict[str, list[Row]]:
    groups = {group.name: group for name in ("enums.txt", "queries.txt") for group in table.read_groups(folder / name)}
    functions = table.read_functions(folder / "functions.txt", set(groups))
    extensions = table.read_extensions(folder / "extensions.txt")
    known = {function.name for function in functions}
    names = sorted({parameter.name for function in functions for parameter in function.parameters})
    return {
        "function": [function_row(function, extensions) for function in functions],
        "known_extension": [{"name": name} for name, own in sorted(extensions.items()) if known.issuperset(own)],
        "parameter": [{"name": constant(name)} for name in names],
        "group": [{"name": constant(group.name), "kind": group.kind} for group in groups.values()],
        "constant": [constant_row(group, entry, groups) for group in groups.values() for entry in group.constants],
    }


def fill(template: str, lists: dict[str, list[Row]]) -> str:
    def repeat(section: re.Match[str]) -> str:
        name, *conditions = section[1].split()
        wanted = dict(condition.split("=") for condition in conditions)
        return "".join(Template(section[2]).substitute(row) for row in lists[name] if wanted.items() <= row.items())

    return re.sub(r"^ *//@ each (.*?)\n(.*?)^ *//@ end\n", repeat, template, flags=re.MULTILINE | re.DOTALL)


def main() -> None:
    template, output = map(Path, sys.argv[1:])
    lists = read_lists(Path(__file__).resolve().parent.parent / "table")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(fill(template.read_text(encoding="utf-8"), lists), encoding="utf-8")


if __name__ == "__main__":
    main()
