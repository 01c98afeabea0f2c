"""Runs kantor-adapt to make the accuracy tables, as Markdown, and the two papers' figures.

DATA_FOLDER holds mnist/, usps/ and office_caltech10/; docs/programs.md lists their files.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import accuracy_tables
import embedding_figure
import plan_figure
import sensitivity_figure
import toy_figures
from laboratory import Laboratory, RunError

PARTS: dict[str, Callable[[Laboratory], Path]] = {
    "joint": accuracy_tables.joint,
    "shallow": accuracy_tables.shallow,
    "deep": accuracy_tables.deep,
    "plan": plan_figure.draw,
    "sensitivity": sensitivity_figure.draw,
    "embeddings": embedding_figure.draw,
    "gw-otda": toy_figures.draw_gw_otda,
    "fgw-jdot": toy_figures.draw_fgw_jdot,
}


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[2] / "build/examples/kantor-adapt"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("out", type=Path, metavar="OUT_FOLDER")
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all"
    )
    parser.add_argument(
        "--program",
        default=str(built) if built.exists() else "kantor-adapt",
        help="default: the one in build/examples, or else on the PATH",
    )
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count() or 1, help="runs at once; default: one a core"
    )
    arguments = parser.parse_args()
    if shutil.which(arguments.program) is None:
        parser.error(
            f"{arguments.program} not found; run `cmake/bootstrap build`, or give --program"
        )
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    lab = Laboratory(arguments.program, arguments.data, arguments.out, arguments.jobs)
    try:
        lab.out.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts:
            print(f"{name}: ", end="", flush=True)
            print(PARTS[name](lab), flush=True)
    except (OSError, RunError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
