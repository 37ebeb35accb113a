"""How a candidate did against the current models, as plain data and in plain words."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from ..formatting import counted


@dataclass(frozen=True)
class AlertScore:
    spared: int  # false alarms that it would have lowered
    missed: int  # real problems that it would have lowered
    error: float  # Brier score: the mean squared error of its probabilities
    curve: list[list[float]] = field(default_factory=list)  # recall and precision, from the top of the queue down


@dataclass(frozen=True)
class WorthTrial:
    better: bool
    reason: str
    cards: int  # decided later than the current model was trained
    false_alarms: int  # the alerts among them that were rejected
    incidents: int  # and those that were accepted or kept
    current: AlertScore
    candidate: AlertScore
    influences: list[tuple[str, float]]

    @property
    def summary(self) -> str:
        if not self.cards:
            return "No later decision on a learned check could test it."
        mine, theirs = self.candidate, self.current
        if not self.false_alarms:
            said = f"There was no false alarm to spare, and it would have missed {self._missed(mine)}."
        else:
            spared = f"{mine.spared:,} of {counted(self.false_alarms, 'false alarm')}"
            said = f"It would have spared {spared} and missed {self._missed(mine)}."
        if theirs.spared or theirs.missed:
            return f"{said} The current model spares {theirs.spared:,} and misses {self._missed(theirs)}."
        return said

    def _missed(self, score: AlertScore) -> str:
        return f"{score.missed:,} of {counted(self.incidents, 'incident')}" if score.missed else "no incident"


@dataclass(frozen=True)
class CauseTrial:
    better: bool
    reason: str
    cards: int  # with a true cause, and decided later than the current model was trained
    current: int  # named rightly
    candidate: int
    confusion: list[tuple[str, str, int]]  # the true cause, the candidate's, and the number of cards

    @property
    def summary(self) -> str:
        if not self.cards:
            return "No later decision gave a cause that could test it."
        right = f"{self.candidate:,} of {counted(self.cards, 'card')}"
        return f"It would have named the right cause on {right}, against {self.current:,} now."


@dataclass(frozen=True)
class Figures:
    worth: WorthTrial
    causes: CauseTrial

    @property
    def improved(self) -> str:
        """Which of the two models did better, in words; empty for neither."""
        trials = (("false alarms", self.worth.better), ("causes", self.causes.better))
        return " and ".join(name for name, better in trials if better)

    @property
    def in_brief(self) -> tuple[str, ...]:
        """The candidate's false alarms spared, incidents missed and causes named rightly."""
        worth, causes = self.worth, self.causes
        counts = (
            (worth.candidate.spared, worth.false_alarms),
            (worth.candidate.missed, worth.incidents),
            (causes.candidate, causes.cards),
        )
        return tuple(f"{count:,} of {total:,}" if total else "–" for count, total in counts)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        scores = {side: AlertScore(**stored["worth"][side]) for side in ("current", "candidate")}
        return cls(WorthTrial(**stored["worth"] | scores), CauseTrial(**stored["causes"]))
