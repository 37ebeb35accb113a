"""Deciding how each column of a batch is read.

The first rows suggest a reading. One pass then counts the values that it cannot read, and those have their say.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..contract import Contract, clean_text, name_key
from ..engine.execution import collect
from ..engine.sql import ROW, Connection, ident, literal, scalar
from .cells import NO_VALUE, TRUTHS, text_sql
from .columns import NUMBERS, TIMES, Column, Convention, Kind, Trait
from .date_formats import parse_format
from .date_reading import read_dates
from .doubts import DoubtError, value_doubt
from .evidence import ODD_SHARE, Hints, Reading, Values, by_shape, few
from .number_reading import read_numbers
from .sampling import count_unread, first_values, reweighed, shapes_of
from .sqltypes import ZONED, digits_of, kind_of, short_name

_TEXT = Reading("text", "VARCHAR")
_UNSETTLED = Reading("text", "VARCHAR", {"unsettled": True})  # text for now: a later batch may show its kind
_SHARED = ("decimal", "day_first")  # one program wrote the whole file, so its columns agree on these
_DIGIT = re.compile(r"\d")
_ROUNDS = 4


@dataclass
class _Question:
    """A column whose values must be looked at."""

    column: Column  # as text
    hints: Hints
    earlier: Column | None
    values: dict[str, float] = field(default_factory=dict)
    reading: Reading = _TEXT

    @property
    def answer(self) -> Column:
        kind, sql_type, convention = self.reading.kind, self.reading.sql_type, self.reading.convention
        if doubt := self.reading.doubt:
            kind, sql_type = "text", "VARCHAR"
            convention = _UNSETTLED.convention | {"doubt": doubt.question, "asks": doubt.setting}
        elif kind != "text" and self.earlier and self.earlier.kind == kind:
            convention = {key: self.hints.usual[key] for key in _SHARED if key in self.earlier.convention} | convention
            sql_type = self.earlier.sql_type if self.earlier.sql_type == ZONED and not self.values else sql_type
        return replace(self.column, kind=kind, sql_type=sql_type, convention=self.column.convention | convention)

    def consider(self, values: dict[str, float]) -> None:
        listed = self.column.convention.get("missing")
        absent = {"", *(listed if isinstance(listed, list) else ())}
        absent |= {one for one in values if len(one) < 5 and one.lower() in NO_VALUE}
        self.values = {one: weight for one, weight in values.items() if one not in absent}
        self.reading = _best_reading(self.values, self.hints)


def read_columns(
    con: Connection,
    relation: str,
    raw: dict[str, str],
    contract: Contract,
    remembered: Sequence[Column] = (),
    only: Collection[str] | None = None,
    trusting: bool = False,
    traits: Mapping[str, Trait] | None = None,
) -> tuple[Column, ...]:
    """One Column for each raw column, in source order; or, given `name_key`s, for `only` those.

    `trusting` goes by the first rows. The answer is the same if those columns then read every value.
    """
    named = {name_key(name): (name, kind) for name, kind in contract.named_columns.items()}
    earlier = {name_key(column.name): column for column in remembered}
    found: list[Column | _Question] = []
    for source, source_type in raw.items():
        before = earlier.get(name_key(source))
        name, kind = named.get(name_key(source), (before.name if before else source, None))
        missing: Convention = {"missing": [*map(clean_text, contract.read.missing)]} if contract.read.missing else {}
        as_text = Column(name, source, source_type, "text", "VARCHAR", kind is not None, missing)
        found.append(_without_looking(as_text, kind, before) or _question(as_text, kind, before, contract))
    wanted = [one for source, one in zip(raw, found, strict=True) if only is None or name_key(source) in only]
    if questions := [one for one in wanted if isinstance(one, _Question)]:
        is_all = _look(con, relation, questions)
        if only is not None and _could_be_swayed(questions):
            every = read_columns(con, relation, raw, contract, remembered)
            return tuple(column for column in every if name_key(column.source) in only)
        _ask_neighbours(questions)
        _settle(con, relation, questions, verify=not (is_all or trusting))
    return tuple(one.answer if isinstance(one, _Question) else one for one in wanted)


def _without_looking(column: Column, declared: Kind | None, earlier: Column | None) -> Column | None:
    """The column, where its type and its history already say how it is read."""
    own = kind_of(column.source_type)
    if declared == "text":
        return column
    if column.source_type == "VARCHAR":
        stays_text = earlier and earlier.kind == "text" and not earlier.convention.get("unsettled")
        return column if stays_text and not declared else None
    # pandas turns integers into floats on the day that one is missing; the dataset's type need not follow.
    flipped = earlier and earlier.kind in NUMBERS and own in NUMBERS and (earlier.kind == "float") != (own == "float")
    if declared in (None, own) and not (flipped and not declared):
        return replace(column, kind=own, sql_type=short_name(column.source_type))
    if declared == "decimal" and own in NUMBERS and not flipped:
        return replace(column, kind=own, sql_type=column.source_type)
    return None


def _question(column: Column, declared: Kind | None, earlier: Column | None, contract: Contract) -> _Question:
    stated: Convention = contract.read.model_dump(include=set(_SHARED), exclude_none=True)
    if rules := contract.columns.get(column.name):
        stated |= {"exact": True} if rules.type else {}
        if rules.format:
            parse_format(rules.format)
            stated["format"] = rules.format
    if column.source_type != "VARCHAR":
        stated["decimal"] = "."
    kind = declared or (earlier.kind if earlier and earlier.kind != "text" else None)
    if declared == "decimal" and column.source_type != "VARCHAR" and earlier and earlier.kind == "float":
        kind = "float"
    usual, digits = (earlier.convention, digits_of(earlier.sql_type)) if earlier else ({}, None)
    return _Question(column, Hints(kind, declared is not None, stated, usual, digits[1] if digits else 0), earlier)


def _look(con: Connection, relation: str, questions: list[_Question]) -> bool:
    """Has each consider its first values, and tells whether those are all there are."""
    cells = [
        ident(one.column.source) if one.column.source_type == "VARCHAR" else text_sql(one.column) for one in questions
    ]
    heads, is_all = first_values(con, relation, cells)
    for question, head in zip(questions, heads, strict=True):
        question.consider(head)
        if not is_all and (question.reading.doubt or not question.values):
            question.consider(shapes_of(con, relation, text_sql(question.column)))
    return is_all


def _settle(con: Connection, relation: str, questions: list[_Question], verify: bool) -> None:
    pending = questions if verify else []
    for _ in range(_ROUNDS):
        pending = [one for one in pending if one.answer.kind != "text"]
        unread = count_unread(con, relation, [one.answer for one in pending])
        pending = [one for one, count in zip(pending, unread, strict=True) if count and _revised(con, relation, one)]
    for question in questions:
        if question.hints.declared and (doubt := question.reading.doubt):
            first = f"SELECT min({ROW}) FROM {relation} WHERE {text_sql(question.column)} = {literal(doubt.value)}"
            first = f"SELECT min(COLUMNS(*)) FROM {collect(con, first)}"
            place = f"row {scalar(con, first)} of column {question.column.name}"
            message = f"'{doubt.value}' in {place} {doubt.question} in the contract."
            raise DoubtError(message, value_doubt(doubt.setting, [question.column.name]))


def _revised(con: Connection, relation: str, question: _Question) -> bool:
    before = question.answer
    question.consider(reweighed(con, relation, before, question.values))
    return question.answer != before


def _ask_neighbours(questions: list[_Question]) -> None:
    """Lets the columns that show a convention decide for those that do not."""
    texts = [one for one in questions if one.column.source_type == "VARCHAR"]
    for key in _SHARED:
        shown = {one.reading.convention.get(key) for one in texts if _is_witness(one)} - {None}
        if len(shown) != 1 or not isinstance(value := shown.pop(), str | bool):
            continue
        for question in texts:
            could_change = question.reading.doubt or (value == "," and question.reading.kind in NUMBERS)
            if could_change and key not in question.reading.convention and key not in question.hints.usual:
                question.hints = replace(question.hints, usual=question.hints.usual | {key: value})
                question.consider(question.values)


def _could_be_swayed(questions: list[_Question]) -> bool:
    """Whether further neighbours might change how these columns are read."""
    texts = [one for one in questions if one.column.source_type == "VARCHAR"]
    unmarked = any(one.reading.kind in NUMBERS and "decimal" not in one.reading.convention for one in texts)
    has_point = any(one.reading.convention.get("decimal") == "." and _is_witness(one) for one in texts)
    return any(one.reading.doubt for one in texts) or (unmarked and not has_point)


def _is_witness(question: _Question) -> bool:
    """One stray 12,5 among whole numbers says nothing of how the file was written."""
    if question.reading.convention.get("decimal") == ",":
        commas = sum(weight for one, weight in question.values.items() if "," in one)
        return not few(commas, sum(question.values.values()))
    return not question.reading.doubt


def _best_reading(values: Values, hints: Hints) -> Reading:
    if hints.kind:
        reading = _as(hints.kind, values, by_shape(values), hints)
        if reading is None:
            return _TEXT
        if hints.declared or reading.share > 0.5:
            return reading
    if not values:
        return _UNSETTLED
    total, shapes = sum(values.values()), None
    if sum(weight for one, weight in values.items() if not _DIGIT.search(one)) <= ODD_SHARE * total:
        shapes = by_shape(values)
    kinds: tuple[Kind, ...] = ("decimal", "date") if shapes and _could_be_typed(shapes, total) else ()
    for kind in (*kinds, "boolean"):
        reading = _as(kind, values, shapes or {}, replace(hints, kind=None))
        if reading and reading.share >= 1 - ODD_SHARE:
            return reading
    return _UNSETTLED if hints.kind else _TEXT


def _could_be_typed(shapes: Values, total: float) -> bool:
    """A quick way out for identifiers and free text, which come in many shapes."""
    worded = re.compile(r"@|_|[A-Za-z]{10}|\d[A-Za-z]+\d+[A-Za-z]+\d|.{60}").search
    return sum(weight for one, weight in shapes.items() if worded(one)) <= ODD_SHARE * total


def _as(kind: Kind, values: Values, shapes: Values, hints: Hints) -> Reading | None:
    if kind in NUMBERS:
        return read_numbers(shapes, hints)
    if kind in TIMES:
        return read_dates(values, shapes, hints)
    words = {word for words in TRUTHS.values() for word in (words if hints.kind else words[:1])}
    fitting = sum(weight for one, weight in values.items() if one.lower() in words)
    return Reading("boolean", "BOOLEAN", share=fitting / sum(values.values()) if values else 1)
