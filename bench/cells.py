"""Stored figures as a table's cells. A number keeps the digits that it was stored with."""

from collections.abc import Container

from contest import KANTOR, POT, RELEASE, Figures, Record


def is_bound(figures: Figures) -> bool:
    """Whether the solver was cut off or fell short, so that its time is only a lower bound."""
    return "status" in figures


def seconds(value: float) -> str:
    return f"{value} s" if value >= 1 else f"{1e3 * value:g} ms"


def time(figures: Figures) -> str:
    if "seconds" not in figures:
        return str(figures.get("status", ""))
    return "> " * is_bound(figures) + seconds(figures["seconds"])


def speed(figures: Figures) -> str:
    if "speed" not in figures:
        return str(figures.get("status", ""))
    return "> " * is_bound(figures) + f"{figures['speed']}x"


def time_and_speed(figures: Figures) -> str:
    return f"{time(figures)} ({speed(figures)})" if "speed" in figures else time(figures)


def beside(record: Record, peer: str = POT) -> list[str]:
    """kantor's time, a peer's, and the speed."""
    return [time(record.get(KANTOR, {})), time(record.get(peer, {})), speed(record.get(peer, {}))]


def fastest_other(record: Record, besides: Container[str] = (KANTOR, POT, RELEASE)) -> str:
    """The fastest of the others to solve it, or else the one with the least bound."""
    ranks = [
        (is_bound(figures), figures["speed"], name)
        for name, figures in record.items()
        if name not in besides and "speed" in figures
    ]
    return str(min(ranks)[-1]) if ranks else ""


def against_fastest_other(record: Record) -> str:
    name = fastest_other(record)
    return name and f"{speed(record[name])} {name}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
