"""Chooses what clang-tidy reads. Usage: BUILD_FOLDER OUTPUT_FOLDER.

Sources with kernels are read for the CPU target. Headers take most of the time, so a program's
sources are read as one file, and the public headers are left to the later passes.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

Entry = dict[str, str]

ROOT = Path(__file__).resolve().parent.parent
JOINED_FOLDERS = [ROOT / name for name in ("bench", "examples", "functional", "tests")]


def program_of(entry: Entry) -> str:
    return str(re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[0])


def join(entries: list[Entry], file: Path) -> Entry:
    lines = (f'#include "{e["file"]}"  // NOLINT(bugprone-suspicious-include)\n' for e in entries)
    file.write_text("".join(lines))
    first = entries[0]
    command = first["command"].replace(first["file"], str(file))
    return first | {"file": str(file), "command": command}


def main() -> None:
    build, output = (Path(argument).resolve() for argument in sys.argv[1:])
    alone: dict[Path, Entry] = {}
    programs: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if "ANYSHMEM_CPU_WAVE_SIZE=32" in entry["command"]:
            continue
        entry["command"] += f" -isystem {ROOT}/include"
        if any(source.is_relative_to(folder) for folder in JOINED_FOLDERS):
            programs[program_of(entry)].append(entry)
        elif not source.is_relative_to(build) and source.stem != "c_linkage":
            alone[source] = entry

    output.mkdir(exist_ok=True)
    (output / ".clang-tidy").write_text((ROOT / "tests/.clang-tidy").read_text())
    joined = [join(entries, output / f"{name}.cpp") for name, entries in programs.items()]
    (output / "compile_commands.json").write_text(json.dumps([*alone.values(), *joined]))


if __name__ == "__main__":
    main()
