"""Candidate against current. Each decision is foretold by a candidate that was trained only on earlier ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, mannwhitneyu
from sklearn.metrics import precision_recall_curve

from ..model.findings import CAUSES
from .cases import Label
from .causes import Causes, train_causes
from .influences import influences
from .precedents import Precedents
from .relevance import Relevance, prior, train_relevance
from .scores import AlertScore, CauseTrial, WorthTrial

MOST_TESTED = 400  # the latest decisions
MOST_WORK = 20_000  # labels fitted on, over all of a walk's steps
CHANCE = 0.005  # how often luck alone may look like skill
MISS_COSTS = 10  # false alarms
MAY_MISS = 0.02  # of the incidents
RANKS_BETTER = 0.9  # of the current model's error
MOSTLY_RIGHT = 0.7
MOST_POINTS = 100

Progress = Callable[[float], None]


def _walk(labels: Sequence[Label], tested: int) -> Iterator[tuple[Sequence[Label], Sequence[Label]]]:
    """The labels so far, and the next to foretell: one at a time, unless there are many."""
    stride = max(1, min(tested * len(labels) // MOST_WORK, tested // 8))
    for start in range(len(labels) - tested, len(labels), stride):
        yield labels[:start], labels[start : start + stride]


@dataclass(frozen=True)
class _Call:
    """What a model of worth would have made of a decided card."""

    label: Label
    probability: float
    lowered: bool


def try_relevance(labels: Sequence[Label], current: Relevance, candidate: Relevance, progress: Progress) -> WorthTrial:
    learned = [label for label in labels if not label.case.written]
    tested = min(len(learned), MOST_TESTED)
    precedents = Precedents(learned[: len(learned) - tested])
    mine: list[_Call] = []
    theirs: list[_Call] = []
    for earlier, coming in _walk(learned, tested):
        mine += _calls(train_relevance(earlier), coming, precedents)
        theirs += _calls(current, [one for one in coming if one.decision > current.last_decision], precedents)
        for label in coming:
            precedents.add(label)
        progress(len(mine) / tested)
    new, old = _score(mine[len(mine) - len(theirs) :]), _score(theirs)
    alerts = Counter(call.label.real for call in theirs if call.label.case.severity != "low")
    better, reason = _judge_relevance(mine, new, old, alerts[True])
    one_sided = len({label.real for label in learned}) < 2
    pulls = [] if one_sided else influences(candidate, [label.case for label in learned])
    return WorthTrial(better, reason, len(theirs), alerts[False], alerts[True], old, new, pulls)


def _calls(model: Relevance, labels: Sequence[Label], precedents: Precedents) -> list[_Call]:
    return [
        _Call(label, prior(label.case) if chance is None else chance, precedents.lowers(label.case, chance))
        for label, chance in ((label, model.probability(label.case)) for label in labels)
    ]


def _score(calls: Sequence[_Call]) -> AlertScore:
    real, said = np.array([call.label.real for call in calls]), np.array([call.probability for call in calls])
    lowered = Counter(call.label.real for call in calls if call.lowered)
    curve = []
    if len(set(real)) == 2:
        precision, recall, _ = precision_recall_curve(real, said)
        points = np.column_stack([recall, precision])[-2::-1].round(4)
        curve = points[np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).round().astype(int))].tolist()
    return AlertScore(lowered[False], lowered[True], float(np.mean((said - real) ** 2)) if calls else 0.0, curve)


def _judge_relevance(calls: Sequence[_Call], new: AlertScore, old: AlertScore, incidents: int) -> tuple[bool, str]:
    real, false = ([call.probability for call in calls if call.label.real == side] for side in (True, False))
    if not false:
        return False, "No card of a learned check has been rejected, so there are no false alarms to learn from."
    if not real:
        return (
            False,
            "Every card of a learned check was rejected, so nothing shows that it would let a real one through.",
        )
    if mannwhitneyu(real, false, alternative="greater").pvalue > CHANCE:
        return False, "It does not yet tell false alarms from real problems better than luck could."
    if new.missed > max(old.missed, MAY_MISS * incidents):
        return False, "It would miss too many incidents."
    gain = new.spared - old.spared + MISS_COSTS * (old.missed - new.missed)
    if gain > 0:
        return True, "It misses fewer incidents." if new.missed < old.missed else "It spares more false alarms."
    # Such errors are too small to rank by: a model that was 95% sure of every real problem has one of 0.0025.
    if gain == 0 and new.error < RANKS_BETTER * old.error - 0.005:
        return True, "It alerts as often, and judges better which cards are real."
    return False, "It does no better on the decisions that came after the current model."


def try_causes(labels: Sequence[Label], current: Causes, candidate: Causes, progress: Progress) -> CauseTrial:
    named = [label for label in labels if label.cause]
    tested = named[-MOST_TESTED:]
    said = _foretold(named, tested, progress)
    later = [one for one in tested if one.decision > current.last_decision]
    mine = [said[one.decision] == one.cause for one in later]
    theirs = [current.name(one.case)[0] == one.cause for one in later]
    wins, losses = (sum(a and not b for a, b in zip(*pair, strict=True)) for pair in ((mine, theirs), (theirs, mine)))
    # Nothing could foretell a word before its first use.
    firsts = {one.cause: one.decision for one in reversed(named) if one.cause not in CAUSES}.values()
    fair = [said[one.decision] == one.cause for one in tested if one.decision not in firsts]
    coined = [one for one in later if one.decision in firsts and candidate.name(one.case)[0] == one.cause]
    better, reason = _judge_causes(wins, losses, sum(fair) / max(1, len(fair)), bool(coined))
    confusion = Counter((str(one.cause), said[one.decision]) for one in later)
    cells = [(true, given, count) for (true, given), count in sorted(confusion.items())]
    return CauseTrial(better, reason, len(later), sum(theirs), sum(mine), cells)


def _foretold(named: Sequence[Label], tested: Sequence[Label], progress: Progress) -> dict[int, str]:
    """By decision. Each kind has its own classifier, so each has its own walk."""
    by_kind: dict[str, list[Label]] = defaultdict(list)
    for label in named:
        by_kind[label.case.kind].append(label)
    said: dict[int, str] = {}
    for kind, count in Counter(label.case.kind for label in tested).items():
        for earlier, coming in _walk(by_kind[kind], count):
            model = train_causes(earlier)
            said |= {label.decision: model.name(label.case)[0] for label in coming}
            progress(len(said) / len(tested))
    return said


def _judge_causes(wins: int, losses: int, accuracy: float, has_new_word: bool) -> tuple[bool, str]:
    """One win can be luck only where causes are given at random, and then few cards are named rightly at all."""
    if has_new_word and not losses and accuracy >= MOSTLY_RIGHT:
        return True, "It has learned a reviewer's own word for a cause, and names no other card worse."
    if wins <= losses:
        return False, "It names no more causes rightly on the decisions that came after the current model."
    steady = accuracy >= MOSTLY_RIGHT and wins >= 2 * losses
    clear = accuracy >= 0.5 and binom.sf(wins - 1, wins + losses, 0.5) <= CHANCE
    if steady or clear:
        return True, "It names more causes rightly."
    return False, "Its gain could be luck: like cards have been given different causes."
