"""Writes tables as Markdown, and puts them between their marks in the manual's pages."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import cells
from contest import RELEASE, ROOT, Records, Table
from results import Session

DOCS = ROOT / "docs"
RULES = {"l": "---", "r": "--:"}
UNLISTED = ("kantor", "NumPy", RELEASE)  # A caption leaves out their versions.

Sessions = Mapping[str, Sequence[Session]]  # By table.


def records_of(sessions: Sessions) -> Records:
    return {k: v for some in sessions.values() for one in some for k, v in one.cases.items()}


def _conditions(session: Session) -> str:
    threads = "one thread" if session.threads == 1 else f"{session.threads} threads"
    caller = f" and kantor called from {session.timed_from}" if session.timed_from else ""
    return f"on {session.machine}, with {threads}{caller}."


def _versions(sessions: Sequence[Session]) -> list[str]:
    """A sentence, unless there is nothing to name."""
    used = {f"{k} {v}" for each in sessions for k, v in each.versions.items() if k not in UNLISTED}
    return [f"The runs used {cells.listed(sorted(used, key=str.lower))}."] if used else []


def _named(names: Sequence[str], everyone: Sequence[str]) -> str:
    """A pattern stands for all the cases of one size, if there are several."""
    shown: dict[str, None] = {}
    for name in names:
        table, *_, size = name.split("/")
        alike = {other for other in everyone if other.endswith(f"/{size}")}
        whole = len(alike) > 2 and alike <= set(names)
        shown[f"`{table}/*/{size}`" if whole else f"`{name}`"] = None
    return cells.listed(list(shown))


def caption(sessions: Sequence[Session]) -> str:
    """Says what most cases were measured on, and names the others."""
    groups: dict[str, list[str]] = {}
    for session in sessions:
        groups.setdefault(_conditions(session), []).extend(session.cases)
    if not groups:
        return "No results are stored yet."
    most, *others = sorted(groups, key=lambda conditions: -len(groups[conditions]))
    everyone = [name for names in groups.values() for name in names]
    exceptions = [
        f"Those of {_named(groups[other], everyone)} were measured {other}" for other in others
    ]
    return "\n".join([f"These figures were measured {most}", *exceptions, *_versions(sessions)])


def markdown(table: Table, sessions: Sessions) -> str:
    rule = [RULES[side] for side in table.alignment]
    rows = [table.heading, rule, *table.rows(records_of(sessions))]
    lines = ["|" + "".join(f" {cell} |" if cell != "" else " |" for cell in row) for row in rows]
    if table.cases:
        lines += ["", caption(sessions.get(table.name, ()))]
    return "\n".join(lines)


def stale_pages(tables: Sequence[Table], sessions: Sessions, docs: Path = DOCS) -> dict[Path, str]:
    """The pages whose tables differ from the results, each with the text that it should have."""
    pages: dict[Path, str] = {}
    for table in tables:
        if table.page is None:
            continue
        page = docs / table.page
        text = pages.get(page) or page.read_text()
        start, end = f"<!-- table: {table.name} -->", "<!-- end of table -->"
        marked = re.search(f"{re.escape(start)}(.*?){re.escape(end)}", text, re.DOTALL)
        if marked is None or "<!-- table:" in marked[1]:
            raise ValueError(f"{page} lacks the marks {start} and {end}")
        body = markdown(table, sessions)
        pages[page] = f"{text[: marked.start(1)]}\n\n{body}\n\n{text[marked.end(1) :]}"
    return {page: text for page, text in pages.items() if text != page.read_text()}
