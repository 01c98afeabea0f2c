"""Runs clang-tidy on the given sources, once for each unit that the build joins them in.

Usage: tidy.py BUILD_FOLDER SOURCE...

CMake's units include their sources. Several checks, such as those for unused declarations, look
only at the main file and would skip them all. So each unit is replaced by a copy of its sources'
text, and the places in the findings are translated back.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From version 22 the checks skip system headers, which is where most of the code to read is.
TIDY = "clang-tidy-22"
# For sources that are in no target, such as tests/packaging/consumer, which borrow another's flags.
STANDARD = "-std=c++20"
INCLUDE_PATHS = [f"-I{ROOT / 'include'}", f"-I{ROOT / 'tests'}", "-isystem/usr/include/eigen3"]

# The library's headers are checked along with the sources here, which use them all.
WITH_LIBRARY = ("include", "tests")


@cache
def compiler_headers() -> str:
    """A last place to look, for omp.h, which is installed for one version of clang at a time."""
    folder = subprocess.check_output(["clang++", "-print-resource-dir"], text=True).strip()
    return f"-idirafter{folder}/include"


def mend_libtorch(folder: Path) -> None:
    """Puts in `folder` a header that takes the place of one of Debian's LibTorch 1.13.

    Three of its functions use a vector of a type that is not yet complete, which clang 15 and later
    refuse in C++20. The copy only declares them.
    """
    name = "ATen/core/List.h"
    text = Path("/usr/include", name).read_text()
    text = re.sub(r"(explicit ListImpl\(.*\))\s*: list\([^{]*\{\}", r"\1;", text)
    text = re.sub(r"(intrusive_ptr<ListImpl> copy\(\) const) \{[^}]*\}", r"\1;", text)
    text = re.sub(r"inline (const IValue\* ptr_to_first_element\(.*\)) \{[^}]*\}", r"\1;", text)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def members_of(unit: Path) -> list[Path]:
    """The sources that one of CMake's units includes; none for an ordinary source.

    The manual's blocks of code are left out, since they only show calls.
    """
    if unit.parent.name != "Unity":
        return []
    names = re.findall(r'^#include "(.*)"$', unit.read_text(), re.MULTILINE)
    return [(unit.parent / name).resolve() for name in names if Path(name).name != "snippets.cpp"]


def join(members: list[Path], joined: Path) -> list[str]:
    """Writes the members one after another, and returns where each line came from."""
    lines, places = [], []
    for member in members:
        for number, line in enumerate(member.read_bytes().splitlines(), start=1):
            lines.append(line + b"\n")
            places.append(f"{member}:{number}")
    joined.write_bytes(b"".join(lines))
    return places


def passes(database: Path, file: Path, members: list[Path]) -> bool:
    places = join(members, file) if members else []
    # A copy must still find the headers that lie beside the original.
    beside = sorted({f"-iquote{member.parent}" for member in members})
    paths = [f"-isystem{database}", *INCLUDE_PATHS, *beside, compiler_headers()]
    if not any((members or [file])[0].is_relative_to(ROOT / folder) for folder in WITH_LIBRARY):
        paths.append("--system-header-prefix=kantor/")
    flags = [f"--extra-arg={flag}" for flag in (STANDARD, *paths)]
    command = [TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"-p={database}"]
    run = subprocess.run([*command, *flags, file], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        report = run.stdout + run.stderr
        if places:
            report = re.sub(
                rf"{re.escape(str(file))}:(\d+)", lambda m: places[int(m[1]) - 1], report
            )
        print(report, end="", flush=True)
    return run.returncode == 0


def main(build: Path, sources: set[Path]) -> bool:
    entries = json.loads((build / "compile_commands.json").read_text())
    units: dict[Path, list[Path]] = {}
    for entry in entries:
        unit = Path(entry["file"])
        members = members_of(unit)
        if sources.intersection(members):
            joined = unit.with_name(f"joined_{unit.name}")
            entry["command"] = entry["command"].replace(f"/{unit.name}", f"/{joined.name}")
            entry["file"] = str(joined)
            units[joined] = members
    database = build / "tidy"
    mend_libtorch(database)
    (database / "compile_commands.json").write_text(json.dumps(entries))

    # The longest go first, so that none is left running alone at the end.
    files = sorted(units, key=lambda unit: -sum(member.stat().st_size for member in units[unit]))
    files += sorted(sources.difference(*units.values()))
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "1"))) as pool:
        outcomes = list(pool.map(lambda file: passes(database, file, units.get(file, [])), files))
    return all(outcomes)


if __name__ == "__main__":
    build_folder, *source_files = (Path(argument).resolve() for argument in sys.argv[1:])
    sys.exit(0 if main(build_folder, set(source_files)) else 1)
