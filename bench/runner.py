"""Measures cases, one table after another, and reports each as it ends."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cells
import results
from contest import Case, Record, Setting, Table, UnavailableError
from peers import Peer
from race import History, Race


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass
class Runner:
    setting: Setting
    peers: Sequence[Peer]
    wrong: list[str] = field(default_factory=list)  # The cases with a wrong answer.
    _versions: dict[str, str | None] = field(default_factory=dict)  # None if it is unavailable.

    def measure(self, table: Table, cases: Sequence[Case]) -> Iterator[results.Session]:
        """Yields the session so far after each case that ran and had no wrong answer."""
        histories: dict[str, History] = defaultdict(History)
        records: dict[str, Record] = {}
        versions: dict[str, str] = {}
        for case in cases:
            try:
                trial = case.trial(self.setting)
            except UnavailableError as error:
                say(f"{case.name} is skipped: {error}.")
                continue
            solvers = []
            versions.update(trial.versions)
            for peer in _in_order(self.peers, case):
                if (its := peer.solvers_for(trial.problem)) and self._is_available(peer):
                    solvers += its
                    versions[peer.name] = str(self._versions[peer.name])
            race = Race(case, trial, self.setting.threads, histories[case.series or case.name])
            outcomes = race.run(solvers)
            record = results.as_record(outcomes)
            _report(case, record)
            if any(outcome.status == "wrong" for outcome in outcomes.values()):
                self.wrong.append(case.name)
            else:
                records[case.name] = record
                yield results.new_session(self.setting, table.timed_from, versions, records)

    def _is_available(self, peer: Peer) -> bool:
        if peer.name not in self._versions:
            try:
                self._versions[peer.name] = peer.load()
            except UnavailableError as error:
                self._versions[peer.name] = None
                say(f"The peer {peer.name} is skipped: {error}.")
        return self._versions[peer.name] is not None


def _in_order(peers: Sequence[Peer], case: Case) -> Sequence[Peer]:
    """A case that names its peers puts the likely winner first, whose time then limits the rest."""
    if case.peers is None:
        return peers
    return [peer for name in case.peers for peer in peers if peer.name == name]


def _report(case: Case, record: Record) -> None:
    say(case.name)
    for name, figures in record.items():
        rest = [f"{k} {v}" for k, v in figures.items() if k not in ("seconds", "speed", "status")]
        say(f"  {name}: {', '.join([cells.time_and_speed(figures), *rest])}")
