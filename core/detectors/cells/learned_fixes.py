"""Fixes learned from reviewers' corrections, such as "strip the trailing asterisks"."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Postfix, Prefix

from ...profiling.placeholders import is_placeholder
from ...profiling.scale import moved_left, places_slipped
from ...profiling.similarity import LONGEST, fold, is_typo_of

FEWEST_ALIKE = 2  # corrections in a column, for a fix that could be a coincidence
FEWEST_RECODED = 3  # corrections of one ordinary value, before all its like are taken to be wrong
EXPLAINED = 0.5  # the share of a column's corrections that such a fix must give
RELIABLE = 0.9  # of the corrected cells that a fix changes, the share that it gets right
MOST_FIXES = 200
_CASES = {"upper": "in capitals", "lower": "in small letters", "title": "with initial capitals"}

Step = tuple[str, str, str | None]  # a kind of rewriting, and its two arguments
Correction = tuple[str, str | None]  # a value, and what it should have been


@dataclass(frozen=True)
class LearnedFix:
    column: str
    kind: str
    old: str
    new: str | None
    examples: int  # the corrections that it reproduces
    finds: bool  # it changes no value that is known to be right, so any value that it changes is suspect

    def apply(self, value: str) -> str | None:
        return _applied((self.kind, self.old, self.new), value)

    @property
    def sentence(self) -> str:
        places = abs(int(self.old)) if self.kind == "scale" else 0
        return {
            "strip_end": f"strip {' '.join(self.old.split()) or 'spaces'} from the end",
            "strip_start": f"strip {' '.join(self.old.split()) or 'spaces'} from the start",
            "cut_end": f"take “{self.old}” off the end",
            "cut_start": f"take “{self.old}” off the start",
            "append": f"add “{self.new}” at the end",
            "prepend": f"add “{self.new}” at the start",
            "replace": f"replace “{self.old}” with “{self.new}”" if self.new else f"take out “{self.old}”",
            "case": f"write it {_CASES.get(self.old)}",
            "pad": f"pad it with zeros to {self.old} digits",
            "scale": f"{'multiply' if self.old.startswith('-') else 'divide'} it by {10**places:,}",
            "recode": f"change “{self.old}” to " + ("missing" if self.new is None else f"“{self.new}”"),
        }[self.kind]


def learn_fixes(corrections: Mapping[str, Sequence[Correction]], right: Mapping[str, set[str]]) -> list[LearnedFix]:
    """Both are by column. `right` has the values that reviewers left as they were."""
    found = []
    seen = {name: Counter(step for pair in pairs for step in set(_steps(*pair))) for name, pairs in corrections.items()}
    # Stray symbols are the same mistake in any column, so one column's corrections speak for the others.
    shared = {step for steps in seen.values() for step in steps if step[0].startswith("strip")}
    for name in sorted({*corrections, *right}):
        pairs, steps = corrections.get(name, ()), seen.get(name, Counter())
        sound = {*right.get(name, ()), *(fix for _, fix in pairs if fix is not None)}
        likeliest = [step for step, _ in sorted(steps.items(), key=lambda one: (-one[1], str(one[0])))[:MOST_FIXES]]
        for step in sorted({*likeliest, *shared}, key=str):
            if step not in shared and not _is_credible(step, pairs):
                continue
            changed = sum(_applied(step, value) != value for value, _ in pairs)
            finds = all(_applied(step, value) == value for value in sound)
            if steps[step] >= RELIABLE * changed and (finds or (steps[step] >= FEWEST_ALIKE and step[0] != "recode")):
                examples = steps[step] or max(others[step] for others in seen.values())
                found.append(LearnedFix(name, *step, examples, finds))
    return _without_repeats(sorted(found, key=lambda fix: (-fix.examples, _ORDER.index(fix.kind))), corrections)


_ORDER = [
    "strip_end",
    "strip_start",
    "case",
    "pad",
    "scale",
    "cut_end",
    "cut_start",
    "append",
    "prepend",
    "replace",
    "recode",
]


def _is_credible(step: Step, corrections: Sequence[Correction]) -> bool:
    kind, old, new = step
    examples = [value for value, right in corrections if _applied(step, value) == right]
    if kind == "recode":
        is_slip = is_placeholder(old) if new is None else fold(old) == fold(new) or is_typo_of(old, new)
        return is_slip or len(examples) >= FEWEST_RECODED
    # Corrections to one value say what that value is, and nothing of how to rewrite others.
    results = {_applied(step, value) for value in examples}
    return len(results) >= FEWEST_ALIKE and len(examples) >= EXPLAINED * len(corrections)


def _without_repeats(fixes: list[LearnedFix], corrections: Mapping[str, Sequence[Correction]]) -> list[LearnedFix]:
    """A fix is left out if earlier ones give all its examples."""
    kept = []
    explained: dict[str, set[str]] = defaultdict(set)
    for fix in fixes:
        own = {value for value, right in corrections.get(fix.column, ()) if fix.apply(value) == right}
        if not own or own - explained[fix.column]:
            kept.append(fix)
            explained[fix.column] |= own
    return kept[:MOST_FIXES]


def _steps(value: str, right: str | None) -> Iterator[Step]:
    """Every rewriting that turns the one into the other."""
    yield "recode", value, right
    if not right or max(len(value), len(right)) > LONGEST:
        return
    start = Prefix.similarity(value, right)
    end = Postfix.similarity(value[start:], right[start:])
    old, new = value[start : len(value) - end], right[start : len(right) - end]
    options: list[Step] = [("case", case, None) for case in _CASES]
    options += [
        ("pad", str(len(right)), None),
        ("append", "", right[len(value) :]),
        ("prepend", "", right[: -len(value)]),
    ]
    for side, extra in (("end", value[len(right) :]), ("start", value[: -len(right)])):
        is_symbols = not any(map(str.isalnum, extra))
        options.append(
            (f"strip_{side}", "".join(sorted(set(extra) - {" "})), None) if is_symbols else (f"cut_{side}", extra, None)
        )
    if old and not old.isdigit():
        options.append(("replace", old, new))
    if places := places_slipped(_number(value), _number(right), exactly=True):
        yield "scale", str(places), None
    yield from (step for step in options if _applied(step, value) == right)


def _applied(step: Step, value: str) -> str | None:
    """The value itself, where the step does not apply."""
    kind, old, new = step
    if kind == "recode":
        return new if value == old else value
    if kind == "scale":
        return value if math.isnan(number := _number(value)) else f"{moved_left(number, int(old)):.15g}"
    added = new or ""
    rewritings = {
        "strip_end": lambda: value.rstrip(old + " "),
        "strip_start": lambda: value.lstrip(old + " "),
        "cut_end": lambda: value.removesuffix(old),
        "cut_start": lambda: value.removeprefix(old),
        "append": lambda: value.removesuffix(added) + added,
        "prepend": lambda: added + value.removeprefix(added),
        "replace": lambda: value.replace(old, added),
        "case": lambda: str(getattr(value, old)()) if old in _CASES else value,
        "pad": lambda: value.zfill(int(old)) if value.isdigit() else value,
    }
    return rewritings[kind]() or value


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", text) else math.nan
