"""Rare values that are a slip of the hand away from a commoner value of their column."""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from ...formatting import counted
from ...profiling.placeholders import is_placeholder
from ...profiling.similarity import LONGEST, LONGEST_CODE, MOST_EDITS, is_another_value, is_code, is_one_slip_from
from .diagnoses import Diagnosis, Fault, corrected, suspected
from .shapes import PLAIN_NUMBER, form_of, marks_a_kind, shape_of
from .table import Field
from .vocabulary import Vocabulary, edit_kind

MOST_COMMON, MOST_PAIRS = 2_000, 4_000_000  # bound the work in one column
FEW_VALUES = 60  # with no more common values than this, every rare one is compared with them
RARITY = 4  # a slip that is this many times rarer than the right spelling is firm enough for other checks to build on
FEWEST_SLIPS = 3  # of one value, before a real word or code beside it is suspected too
RARE_SHAPE = 0.1
SHORTEST_CUT = 4
CUT_SHORT = 6  # beside the kinds of `edit_kind`
ONE_LENGTH = 0.7  # of a column of digits have one length, for it to hold codes


class Neighbour(NamedTuple):
    usual: str
    edit: int
    rival_rows: int  # of the next commonest value that is as near
    is_another: bool  # it is a real word, code or place, or differs in a number or a sign


class Neighbours:
    def __init__(self, field: Field, vocabulary: Vocabulary) -> None:
        self.field, tally = field, field.tally
        repeated = [value for value, rows in tally.items() if rows >= 2 and len(value) <= LONGEST]
        most = max(tally.values())
        rare = field.unfamiliar
        if len(repeated) > FEW_VALUES:
            rare = list(dict.fromkeys([*vocabulary.strange, *self._odd_codes()]))
        self._rare = [value for value in rare if 2 * max(1, tally[value]) <= most and len(value) <= LONGEST]
        self._vocabulary, self._common = vocabulary, []
        if self._rare and repeated:
            self._common = sorted(sorted(repeated), key=tally.__getitem__, reverse=True)[:MOST_COMMON]
        self.found = self._nearest() if self._common else {}
        self._beside = Counter(near.usual for value, near in self.found.items() if tally[value])
        self.slips = Counter(near.usual for value, near in self.found.items() if not near.is_another and tally[value])

    def _odd_codes(self) -> list[str]:
        field = self.field
        rare = {
            shape for shape, rows in field.shape_tally.items() if rows <= RARE_SHAPE * field.filled and is_code(shape)
        }
        rare.difference_update(field.past.usual_shapes)
        return [value for value in field.shaped(rare) if value not in field.familiar]

    def _nearest(self) -> dict[str, Neighbour]:
        tally, rare = self.field.tally, self._rare
        common = self._common[: max(10, MOST_PAIRS // len(rare))]
        # An edit is at most two insertions or deletions, and those are much quicker to count.
        rough = process.cdist(rare, common, scorer=Indel.distance, score_cutoff=2 * MOST_EDITS, dtype=np.int8)
        reach = np.array([2 if is_code(text) else 2 * min(MOST_EDITS, 1 + len(text) // 8) for text in common])
        options = defaultdict(list)
        for row, column in np.argwhere(rough <= reach).tolist():
            text, usual = rare[row], common[column]
            is_near = OSA.distance(text, usual) == 1 if is_code(usual) else is_one_slip_from(text, usual)
            if is_near and tally[usual] >= 2 * max(1, tally[text]) and not self._are_amounts(text, usual):
                options[text].append(usual)
        found = {}
        for text, near in options.items():
            # The right value is not itself a slip, and one edit is likelier than two.
            near.sort(key=lambda usual: -tally[usual] / 30 ** OSA.distance(text, usual))
            rivals = [other for other in near[1:] if OSA.distance(text, other) <= OSA.distance(text, near[0])]
            rival_rows = tally[rivals[0]] if rivals else 0
            found[text] = Neighbour(near[0], edit_kind(text, near[0]), rival_rows, self._is_another(text, near[0]))
        return self._cut_short(sorted(common)) | {text: one for text, one in found.items() if not is_placeholder(text)}

    def _are_amounts(self, text: str, usual: str) -> bool:
        """Any two numbers may be one digit apart. Only codes of a fixed length can be misspelt."""
        shape = shape_of(usual)
        is_fixed = shape.isdigit() and self.field.shape_tally[shape] > ONE_LENGTH * self.field.filled
        return form_of(shape) == PLAIN_NUMBER == form_of(shape_of(text)) and not is_fixed

    def _cut_short(self, common: list[str]) -> dict[str, Neighbour]:
        tally, found = self.field.tally, {}
        for text in self._rare:
            at = bisect_right(common, text)
            longer = (
                [usual for usual in common[at : at + 20] if usual.startswith(text)] if len(text) >= SHORTEST_CUT else []
            )
            longer.sort(key=lambda usual: -tally[usual])
            if longer and tally[longer[0]] >= RARITY * tally[text] and longer[0][len(text)].isalpha():
                rival_rows = tally[longer[1]] if len(longer) > 1 else 0
                found[text] = Neighbour(longer[0], CUT_SHORT, rival_rows, self._is_another(text, longer[0]))
        return found

    def _is_another(self, text: str, usual: str) -> bool:
        field = self.field
        if is_code(usual):  # only a code that is not written as the others are can be a slip
            own, its = field.shapes[field.places[text]], shape_of(usual)
            is_alike = own.upper() == its.upper() or marks_a_kind(own, its)
            return RARITY * field.shape_tally[own] > field.shape_tally[its] or is_alike
        return is_another_value(text, usual, self._vocabulary.usual_words)

    def diagnoses(self) -> dict[str, Diagnosis]:
        tally, found = self.field.tally, {}
        for text, near in self.found.items():
            detail = f"{counted(tally[near.usual], 'row')} say {near.usual}"
            if near.is_another:
                # The guards let few slips of a very short value through, so all its neighbours count.
                if (self._beside if len(near.usual) <= LONGEST_CODE else self.slips)[near.usual] >= FEWEST_SLIPS:
                    found[text] = suspected(Fault.misspelling, f"{detail}, which is often misspelt here")
            elif tally[near.usual] >= RARITY * max(1, tally[text], near.rival_rows) and near.edit != CUT_SHORT:
                found[text] = corrected(Fault.misspelling, near.usual, detail)
            else:
                found[text] = suspected(Fault.misspelling, detail, near.usual)
        return found

    def features(self, values: list[str]) -> dict[str, np.ndarray | float]:
        tally, found = self.field.tally, self.found
        around = Counter[str]()
        for text, near in found.items():
            around[near.usual] += tally[text]
        rows = np.array(
            [
                (
                    one.edit,
                    one.is_another,
                    tally[one.usual],
                    one.rival_rows,
                    len(one.usual),
                    self.slips[one.usual],
                    around[one.usual],
                )
                if (one := found.get(value))
                else (0,) * 7
                for value in values
            ],
            np.float64,
        )
        own = np.array([max(1, tally[value]) for value in values])
        slipped = sum(tally[text] for text, near in found.items() if not near.is_another)
        usuals = sorted({near.usual for near in found.values()})
        close = process.cdist(usuals, self._common, scorer=OSA.distance, score_cutoff=1, dtype=np.int8) == 1
        peers = (close & np.array([text not in found or found[text].is_another for text in self._common], bool)).sum(
            axis=1
        )
        crowding = dict(zip(usuals, peers.tolist(), strict=True))
        return {
            "near_crowding": np.array([crowding[found[value].usual] if value in found else 0 for value in values]),
            "near_values": np.array([self._beside[found[value].usual] if value in found else 0 for value in values]),
            "near_edit": rows[:, 0],
            "near_is_another": rows[:, 1],
            "near_rows": rows[:, 2],
            "near_ratio": rows[:, 2] / own,
            "near_rival": rows[:, 3] / np.maximum(1, rows[:, 2]),
            "near_length": rows[:, 4],
            "near_slips": rows[:, 5],
            "near_part": own / np.maximum(1, rows[:, 6]) * (rows[:, 0] > 0),
            "near_slips_of_own": np.array([self.slips[value] for value in values]),
            "column_near": sum(tally[text] > 0 for text in found) / (1 + sum(tally[text] > 0 for text in self._rare)),
            "column_near_another": around.total() and 1 - slipped / around.total(),
        }
