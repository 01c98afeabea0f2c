"""Runs kantor-adapt to make the accuracy tables, as Markdown, and the two papers' figures.

The parts whose names start with image- run kantor-adapt-deep, and only when they are asked for.
DATA_FOLDER holds the data sets; docs/programs.md lists their files.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import accuracy_tables
import embedding_figure
import image_tables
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
IMAGE_PARTS: dict[str, Callable[[Laboratory], Path]] = {
    "image-gromov": image_tables.gromov,
    "image-digits": image_tables.digits,
    "image-office": image_tables.office,
    "image-office-partial": image_tables.partial_office,
}


def program_for(part: str, folder: Path) -> str:
    name, command = (
        ("kantor-adapt-deep", "deep") if part in IMAGE_PARTS else ("kantor-adapt", "build")
    )
    found = shutil.which(name, path=folder) or shutil.which(name)
    if found is None:
        raise RunError(f"{name} not found; run `cmake/bootstrap {command}`, or give --programs")
    return found


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("out", type=Path, metavar="OUT_FOLDER")
    parser.add_argument("--parts", nargs="+", choices=PARTS | IMAGE_PARTS, default=list(PARTS))
    parser.add_argument(
        "--programs",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "build/examples",
        help="the folder to search before the PATH; default: build/examples",
    )
    parser.add_argument(
        "--weights", type=Path, help="for the image-office parts: an exported ResNet"
    )
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count() or 1, help="runs at once; default: one a core"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    try:
        programs = {name: program_for(name, arguments.programs) for name in arguments.parts}
        arguments.out.mkdir(parents=True, exist_ok=True)
        for name, program in programs.items():
            lab = Laboratory(
                program, arguments.data, arguments.out, arguments.jobs, arguments.weights
            )
            print(f"{name}: {(PARTS | IMAGE_PARTS)[name](lab)}", flush=True)
        lab.notebook.discard()
    except (OSError, RunError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes.")


if __name__ == "__main__":
    main()
