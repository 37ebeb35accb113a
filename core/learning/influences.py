"""Which inputs move the model of real problems most, and what a reader would call them."""

import re
from collections import Counter
from collections.abc import Sequence

from .cases import SEGMENT, Case
from .relevance import Relevance

MOST_INFLUENCES = 8
_SHARE, _FIX = "The share of the batch that is affected", "There is a fix"
_MEASURES = {
    "Z rows": "How far the number of rows strayed",
    "Significance": "How unusual the change is",
    "Effect": "How large the change is",
    "Size": "How large the change is",
    "Powers of ten": "How far off the values are",
    "Share": _SHARE,
    "Share of rows": _SHARE,
    "Expected share": "How often sound rows look like this",
    "Distinct share": "How varied the flagged values are",
    "Batch size": "The size of the batch",
    "History": "The length of the history",
    "Calendar nearness": "A holiday is near",
    "Lasted": "How long it has gone on",
    "Metrics touched": "How many figures moved",
    "Confidence": "How sure the fix is",
    "Probability": "How sure the check is",
    "Has fix": _FIX,
    "Fixable share": _FIX,
    "Repairable": _FIX,
    "Raised as low": "It is a minor card",
    "Raised as high": "It is an alert",
    "Raised as critical": "It blocks its batch",
}


def influences(model: Relevance, cases: Sequence[Case]) -> list[tuple[str, float]]:
    """Each input's weight times its spread. Positive means real."""
    if model.classifier is None:
        return []
    sums: Counter[str] = Counter()
    squares: Counter[str] = Counter()
    for inputs in (case.inputs for case in cases):
        sums.update(inputs)
        squares.update({name: value**2 for name, value in inputs.items()})
    spreads = {name: max(0, squares[name] / len(cases) - (sums[name] / len(cases)) ** 2) ** 0.5 for name in sums}
    pulls = {name: own[-1] * spreads.get(name, 0) for name, own in model.classifier["weights"].items()}
    # Inputs that always go together have one pull, and the fullest name stands for them.
    names = {round(pulls[name], 6): name for name in sorted(pulls, key=len) if pulls[name]}
    return [(names[pull], pull) for pull in sorted(names, key=abs, reverse=True)[:MOST_INFLUENCES]]


def in_words(name: str) -> str:
    """An input of any version's model, whose checks may since have changed."""
    name = re.sub(rf"{SEGMENT}\w+$", ", for one group of rows", name)
    measure, _, kind = name.partition(", for ")
    if " in " not in measure or measure.startswith("Z "):
        measure = _MEASURES.get(measure) or _other_measure(measure)
    words = f"{measure}, for {kind}" if kind and kind != measure.lower() else measure
    return re.sub(r" by [a-z ]+?(?= in |$)", "", words, count=1)


def _other_measure(name: str) -> str:
    if name.startswith("Z "):
        return "How far a column's figures strayed"
    if name.startswith("Found by "):
        return "Which check found it"
    return name.removeprefix("Signature ").capitalize()
