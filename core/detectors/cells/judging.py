"""From the checks' suspicions to diagnoses: which cells are flagged, how surely, and which keep their fix."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ...profiling.encoding import combined
from ...profiling.placeholders import WORDS
from ...profiling.similarity import WORD, is_code
from ...profiling.words import is_word
from .diagnoses import MATTERS_OF_FORM, RIGHT, Diagnosis, Fault, Marks
from .examine import Examined
from .model import NOT_HELD, starting_model
from .sequence import out_of_sequence
from .table import LONG_HAD, Field
from .taught import TaughtModel, described

FLAGGED = 0.5  # the probability from which a cell is shown to a reviewer
# Where this share of all cells is plainly mistyped, a further doubt costs the reviewer little, so the bar is lower.
DIRTY, FLAGGED_WHEN_DIRTY = 0.005, 0.4
# Among hundreds of well-spelt names, some lie one letter apart by chance in every batch, so the bar is higher there.
AMONG_NAMES, MANY_VALUES, FEW_SLIPS = 0.75, 200, 0.01
# Where this share of the values are new, as people's names are, Zadie is no slip for Sadie unless other columns slip.
EVER_NEW = 0.3
FEW_VALUES, FOREIGN = 20, 0.5  # established values, and their share, that the dictionary lacks in a column of places
FIXED = 0.9  # the chance that a fix is right, from which it is offered
TIDIED = 0.8  # the same for a harmless fix, given that the cell is wrong
MEASURED = 0.7  # below this chance, too few fixes are offered for their share to have been measured
CROWD_SHARE, CROWD_ROWS = 0.1, 10  # one matter of form in so much of a column is its convention
_OF_SPELLING = (Fault.misspelling, Fault.variant_spelling)
_HARMLESS = MATTERS_OF_FORM | {Fault.unexpected_blank}
_CONVENTIONS = MATTERS_OF_FORM - {Fault.garbled_text}


def judge(examined: Examined, taught: TaughtModel | None = None) -> None:
    """Leaves on the sheet only the cells that are flagged, each with its probability."""
    moves = {
        (marks.field.name, position): diagnosis
        for marks in examined.sheet
        if any(diagnosis.partner for diagnosis in marks.diagnoses)
        for position in marks.wrong.tolist()
        if (diagnosis := marks.at(position)) and diagnosis.partner
    }
    is_dirty = taught is None and examined.slips.mean() >= DIRTY
    bar = FLAGGED_WHEN_DIRTY if is_dirty else FLAGGED
    for place, marks in enumerate(examined.sheet):
        field = marks.field
        is_taught = taught is not None and not field.governed and taught.looks_for_more(field.name)
        positions = np.arange(len(field.codes)) if is_taught else marks.wrong if marks.diagnoses else np.empty(0, int)
        if not len(positions):
            continue
        sequence = [out_of_sequence(field, examined.table.rows)] if taught and field.name in taught.columns else []
        first, which = _first_of_each_kind(examined, place, positions, sequence)
        features, grid, chances = described(examined, place, first, *sequence)
        conventions = _conventions(marks)
        least, most = _bounds(marks, conventions)
        chances = np.clip(chances, least[marks.cells[first]], most[marks.cells[first]])
        if len(field.tally) > FEW_VALUES:
            chances = _among_names(examined, place, first, chances, is_dirty)
        if taught:
            chances = taught.probability(field.name, features, chances)
        chances[chances < bar] = 0
        diagnoses = _diagnoses(marks, first, chances, grid, conventions[marks.cells[first]])
        if taught and not field.governed:
            diagnoses = [
                taught.diagnosis(field, field.cell(position), diagnosis, chance)
                for position, diagnosis, chance in zip(first.tolist(), diagnoses, chances.tolist(), strict=True)
            ]
        is_kept = np.array([diagnosis is not None for diagnosis in diagnoses], bool)
        marks.cells[positions] = np.where(is_kept, np.cumsum(is_kept) - 1, RIGHT)[which]
        marks.diagnoses = [diagnosis for diagnosis in diagnoses if diagnosis]
    _keep_moves_whole({marks.field.name: marks for marks in examined.sheet}, moves)


def _among_names(
    examined: Examined, place: int, positions: np.ndarray, chances: np.ndarray, is_dirty: bool
) -> np.ndarray:
    """The chances in a column of many values, where a likeness of spelling says less."""
    marks, slips = examined.sheet[place], examined.slips
    field, said = marks.field, [marks.at(position) for position in positions.tolist()]
    is_guess = np.array([bool(one and one.fault == Fault.misspelling and not one.obvious) for one in said])
    is_many = len(field.tally) > MANY_VALUES
    if is_many and not is_dirty and slips[place] < FEW_SLIPS:
        chances = np.where(is_guess & (chances < AMONG_NAMES), 0, chances)
    if slips.sum() - slips[place] >= DIRTY * max(1, len(slips) - 1):
        return chances
    is_unbacked = is_guess & np.array([bool(one and not one.mentions) for one in said])
    if is_unbacked.any() and _has_foreign_names(field):
        chances = np.where(is_unbacked, np.minimum(chances, NOT_HELD), chances)
    if not is_many or field.role != "text" or field.singles < EVER_NEW:
        return chances
    by_spelling = np.array([bool(one and one.fault in _OF_SPELLING and not one.mentions) for one in said])
    is_one_word = np.array([(field.cell(position) or "").isalpha() for position in positions.tolist()])
    return np.where(by_spelling, np.minimum(chances, NOT_HELD) * ~(is_guess & is_one_word), chances)


def _has_foreign_names(field: Field) -> bool:
    """The dictionary lacks most of its established values, so it cannot tell a rare one of them from a slip."""
    usual = [value for value, rows in field.tally.most_common(MANY_VALUES) if rows >= LONG_HAD and not is_code(value)]
    unknown = [value for value in usual if not all(is_word(word) for word in WORD.findall(value) if word.isalpha())]
    return len(unknown) >= max(FEW_VALUES, FOREIGN * len(usual))


def _keep_moves_whole(sheet: dict[str, Marks], moves: dict[tuple[str, int], Diagnosis]) -> None:
    """Half a move would lose a value or double it, so both cells get their fix or neither does."""
    settled = {}
    for (name, position), diagnosis in moves.items():
        other = moves.get((diagnosis.partner or "", position))
        judged = [one for column in (name, diagnosis.partner or name) if (one := sheet[column].at(position))]
        if probability := max((one.probability for one in judged), default=0):
            is_sure = probability >= FIXED and diagnosis.action and other and other.action
            whole = diagnosis if is_sure else replace(diagnosis, action=None, fix=None)
            settled[name, position] = replace(whole, probability=probability)
    for (name, position), diagnosis in settled.items():
        sheet[name].mark(position, diagnosis)


def _first_of_each_kind(
    examined: Examined, place: int, positions: np.ndarray, traits: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Cells with one value, one diagnosis and the same `traits` are scored once, unless their rows have a say."""
    marks, links = examined.sheet[place], examined.votes.links
    parts = [marks.field.codes, marks.cells, *traits]
    parts += [examined.votes.columns[link.key].codes for link in links if link.dependent == place]
    if any(link.key == place for link in links):
        parts += [examined.votes.borne_out[place], examined.votes.contradicted[place]]
    _, first, which = np.unique(
        combined([part[positions] + 1 for part in parts]), return_index=True, return_inverse=True
    )
    return positions[first], which


def _diagnoses(
    marks: Marks, positions: np.ndarray, chances: np.ndarray, grid: np.ndarray, is_convention: np.ndarray
) -> list[Diagnosis | None]:
    found: list[Diagnosis | None] = [None] * len(positions)
    flagged = np.flatnonzero((chances > 0) & (marks.cells[positions] != RIGHT))
    model = starting_model()
    fix_chances = model.fix_chance(grid[flagged])
    confidences = model.confidence(chances[flagged] * fix_chances)
    for at, fix_chance, confidence in zip(flagged.tolist(), fix_chances.tolist(), confidences.tolist(), strict=True):
        diagnosis = replace(marks.diagnoses[marks.cells[positions[at]]], probability=round(float(chances[at]), 3))
        may_be_an_answer = (
            diagnosis.fault == Fault.placeholder
            and marks.field.role != "measure"
            and (marks.field.cell(positions[at]) or "").lower() in WORDS
        )
        if may_be_an_answer and diagnosis.probability < FIXED and not is_convention[at]:
            found[at] = replace(diagnosis, action=None)
        elif is_convention[at] or diagnosis.fix is None:
            found[at] = diagnosis  # emptying a cell restores nothing, so there is no share of right fixes to state
        elif fix_chance * diagnosis.probability >= FIXED:
            found[at] = replace(diagnosis, confidence=confidence)
        elif diagnosis.obvious and fix_chance >= FIXED:
            found[at] = replace(
                diagnosis, confidence=confidence if fix_chance * diagnosis.probability >= MEASURED else None
            )
        elif diagnosis.fault == Fault.garbled_text or (fix_chance >= TIDIED and diagnosis.fault in _HARMLESS):
            found[at] = diagnosis  # these destroy nothing, even in a cell that was meant so
        else:
            found[at] = replace(diagnosis, action=None, fix=None)
    return found


def _bounds(marks: Marks, conventions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By diagnosis, the least and the most probability. Some are always worth a look, and some never hold a row."""
    breaks_a_rule = [one.obvious and bool(one.mentions) for one in marks.diagnoses]
    guesses = (Fault.misspelling, Fault.stray_format) if marks.field.role == "category" else (Fault.misspelling,)
    may_be_a_word = [one.fault in guesses and not (one.firm or one.action) for one in marks.diagnoses]
    # "Unknown" in place of a name is true as it stands. In place of an amount it would falsify a total.
    is_frank = [
        one.fault == Fault.placeholder and marks.field.role != "measure" and marks.field.column.kind == "text"
        for one in marks.diagnoses
    ]
    return (
        np.where(conventions | np.array([*breaks_a_rule, False]), FLAGGED, 0),
        np.where(conventions | np.array([*may_be_a_word, False]) | np.array([*is_frank, False]), NOT_HELD, 1),
    )


def _conventions(marks: Marks) -> np.ndarray:
    """By diagnosis: whether it is a matter of form that a large share of the column has. That holds no row."""
    cells = marks.cells[: marks.field.learned]
    faults = [one.fault if one.firm and one.action and one.fault in _CONVENTIONS else None for one in marks.diagnoses]
    rows = Counter[Fault | None]()
    for fault, count in zip(faults, np.bincount(cells + 1, minlength=len(faults) + 1)[1:].tolist(), strict=True):
        rows[fault] += count
    least = max(CROWD_ROWS, CROWD_SHARE * len(cells))
    return np.array([*(fault is not None and rows[fault] >= least for fault in faults), False])
