"""A column whose reading depends on its values, and what its neighbours can tell of it."""

from dataclasses import dataclass, field, replace

from ..contract import Contract
from .cells import NO_VALUE, SHEET_ERRORS
from .codes import is_named_as_code
from .columns import NUMBERS, Column, Convention, Kind, traits_of
from .date_formats import parse_format
from .evidence import Hints, Interpretation, few
from .kinds import TEXT, UNSETTLED, best_reading
from .sqltypes import ZONED, digits_of, kind_of

_SHARED = ("decimal", "day_first")  # one program wrote the whole file, so its columns agree on these


@dataclass
class Question:
    """A column whose values must be looked at."""

    column: Column  # as text
    hints: Hints
    earlier: Column | None
    values: dict[str, float] = field(default_factory=dict)
    reading: Interpretation = TEXT

    @property
    def answer(self) -> Column:
        kind, sql_type, convention = self.reading.kind, self.reading.sql_type, self.reading.convention
        if doubt := self.reading.doubt:
            kind, sql_type = "text", "VARCHAR"
            convention = UNSETTLED.convention | {"doubt": doubt.question, "asks": doubt.setting}
        elif kind != "text" and self.earlier and self.earlier.kind == kind:
            convention = {key: self.hints.usual[key] for key in _SHARED if key in self.earlier.convention} | convention
            sql_type = self.earlier.sql_type if self.earlier.sql_type == ZONED and not self.values else sql_type
        return replace(self.column, kind=kind, sql_type=sql_type, convention=self.column.convention | convention)

    def consider(self, values: dict[str, float]) -> None:
        listed = self.column.convention.get("missing")
        absent = {"", *SHEET_ERRORS, *(listed if isinstance(listed, list) else ())}
        absent |= {one for one in values if len(one) < 5 and one.lower() in NO_VALUE}
        self.values = {one: weight for one, weight in values.items() if one not in absent}
        self.reading = best_reading(self.values, self.hints)


def question_about(
    column: Column, declared: Kind | None, earlier: Column | None, contract: Contract, is_key: bool
) -> Question:
    stated: Convention = contract.read.model_dump(include=set(_SHARED), exclude_none=True)
    if rules := contract.columns.get(column.name):
        is_key |= rules.role == "identifier"
        stated |= {"exact": True} if rules.type else {}
        stated |= {"or_times": True} if rules.may_have_times else {}
        if rules.format:
            parse_format(rules.format)
            stated["format"] = rules.format
    if column.source_type != "VARCHAR" or "number" in traits_of(column):
        stated["decimal"] = "."
    kind = declared or (earlier.kind if earlier and earlier.kind != "text" else None)
    if declared == "decimal" and column.source_type != "VARCHAR" and earlier and earlier.kind == "float":
        kind = "float"
    usual, digits = (earlier.convention, digits_of(earlier.sql_type)) if earlier else ({}, None)
    hints = Hints(kind, declared is not None, stated, usual, digits[1] if digits else 0, traits_of(column))
    if column.source_type == "VARCHAR":
        hints = replace(hints, is_key=is_key, named_as_code=is_named_as_code(column.name))
    elif kind_of(column.source_type) in NUMBERS:
        hints = replace(hints, traits=("number",))
    return Question(column, hints, earlier)


def _written(questions: list[Question]) -> list[Question]:
    """Those whose values were written out by a person's or a program's habits."""
    return [one for one in questions if one.column.source_type == "VARCHAR" and "number" not in one.hints.traits]


def ask_neighbours(questions: list[Question]) -> None:
    """Lets the columns that show a convention decide for those that do not."""
    texts = _written(questions)
    for key in _SHARED:
        shown = {one.reading.convention.get(key) for one in texts if _is_witness(one)} - {None}
        if len(shown) != 1 or not isinstance(value := shown.pop(), str | bool):
            continue
        for question in texts:
            could_change = question.reading.doubt or (value == "," and question.reading.kind in NUMBERS)
            if could_change and key not in question.reading.convention and key not in question.hints.usual:
                question.hints = replace(question.hints, usual=question.hints.usual | {key: value})
                question.consider(question.values)


def could_be_swayed(questions: list[Question]) -> bool:
    """Whether further neighbours might change how these columns are read."""
    texts = _written(questions)
    unmarked = any(one.reading.kind in NUMBERS and "decimal" not in one.reading.convention for one in texts)
    has_point = any(one.reading.convention.get("decimal") == "." and _is_witness(one) for one in texts)
    return any(one.reading.doubt for one in texts) or (unmarked and not has_point)


def _is_witness(question: Question) -> bool:
    """One stray 12,5 among whole numbers says nothing of how the file was written."""
    if question.reading.convention.get("decimal") == ",":
        commas = sum(weight for one, weight in question.values.items() if "," in one)
        return not few(commas, sum(question.values.values()))
    return not question.reading.doubt
