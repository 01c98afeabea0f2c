"""Keeps the finished runs of a table, so that an interrupted one resumes."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The accuracy in percent, and the mass moved.
Figures = tuple[float, float]


@dataclass(frozen=True)
class Notebook:
    """A folder with a file for each run, which is whole or absent."""

    folder: Path

    def figures(self, description: str, run: Callable[[], Figures]) -> Figures:
        """Calls `run` unless one of that description has finished."""
        page = self.folder / f"{hashlib.sha256(description.encode()).hexdigest()}.json"
        if not page.exists():
            draft = page.with_suffix(".draft")
            text = json.dumps(run())
            self.folder.mkdir(exist_ok=True)
            draft.write_text(text, encoding="utf-8")
            draft.replace(page)
        percent, mass = json.loads(page.read_text(encoding="utf-8"))
        return percent, mass

    def discard(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
