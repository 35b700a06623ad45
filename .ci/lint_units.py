"""Chooses what clang-tidy reads. Usage: BUILD_FOLDER OUTPUT_FOLDER.

Sources with kernels are read for the CPU target. Headers take most of the time, so those of a
program's sources that share their flags and settings are read as one file, and the public headers
are left to the later passes.
"""

import json
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

Entry = dict[str, str]
Unit = tuple[Path, str, tuple[str, ...]]

ROOT = Path(__file__).resolve().parent.parent
# The analyser takes some seconds over each, and the cores should finish together.
MOST_ANALYSED = 8
# Its one template has hundreds of instances, and the analyser would go through each in turn.
REPETITIVE = ROOT / "src" / "host_reduction.cpp"
PRODUCT = [ROOT / "src", ROOT / "tools"]


def unit_of(entry: Entry) -> Unit:
    """The folder whose .clang-tidy applies, the program, and the macros that it is given."""
    program = re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[0]
    folder = Path(entry["file"]).parent
    if not any(folder.is_relative_to(part) for part in PRODUCT):
        return ROOT / "tests", program, ()
    if Path(entry["file"]) == REPETITIVE:
        return ROOT / "tests", program, ()
    return folder, program, tuple(re.findall(r" -D(\w+)", entry["command"]))


def join(entries: list[Entry], settings: Path, folder: Path) -> Entry:
    folder.mkdir(parents=True)
    if settings.exists():
        shutil.copy(settings, folder)
    # The analyser enters included sources only from a file of this name.
    file = folder / "UnifiedSource.cpp"
    lines = (f'#include "{e["file"]}"  // NOLINT(bugprone-suspicious-include)\n' for e in entries)
    file.write_text("".join(lines))
    first = entries[0]
    command = first["command"].replace(first["file"], str(file)) + f" -isystem {ROOT}/include"
    return first | {"file": str(file), "command": command}


def main() -> None:
    build, output = (Path(argument).resolve() for argument in sys.argv[1:])
    units: defaultdict[Unit, list[Entry]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        is_generated = source.is_relative_to(build)
        if not (is_generated or source.stem == "c_linkage" or "WAVE_SIZE=32" in entry["command"]):
            units[unit_of(entry)].append(entry)

    shutil.rmtree(output, ignore_errors=True)
    joined: list[Entry] = []
    for (folder, program, _), entries in units.items():
        size = MOST_ANALYSED if folder != ROOT / "tests" else len(entries)
        for start in range(0, len(entries), size):
            place = output / f"{len(joined)}_{folder.name}_{program}"
            joined.append(join(entries[start : start + size], folder / ".clang-tidy", place))
    (output / "compile_commands.json").write_text(json.dumps(joined))


if __name__ == "__main__":
    main()
