"""Deciding how each column of a batch is read.

The first rows suggest a reading. One pass then counts the values that it cannot read, and those have their say.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..contract import Contract, clean_text, name_key
from ..contract.columns import ColumnRules
from ..engine.execution import collect
from ..engine.sql import ROW, Connection, ident, literal, scalar
from .cells import text_sql
from .columns import NUMBERS, Column, Convention, Kind, Traits, traits_of
from .doubts import DoubtError, value_doubt
from .questions import Question, ask_neighbours, could_be_swayed, question_about
from .sampling import count_unread, first_values, reweighed, shapes_of, tidy_columns
from .sqltypes import WALL_CLOCKS, kind_of, short_name
from .strings import text_column

_ROUNDS = 4
_WIDE = 100  # columns: with so many, planning the SQL that reads them takes longer than running it


def read_columns(
    con: Connection,
    relation: str,
    raw: dict[str, str],
    contract: Contract,
    remembered: Sequence[Column] = (),
    only: Collection[str] | None = None,
    trusting: bool = False,
    traits: Traits | None = None,
) -> tuple[Column, ...]:
    """One Column for each raw column, in source order; or, given `name_key`s, for `only` those.

    `trusting` goes by the first rows. The answer is the same if those columns then read every value.
    `traits` are the source's. Without them, as when stored rows are read again, a column has those it had.
    """
    keys = set(map(name_key, contract.key))
    named = {name_key(name): (name, kind) for name, kind in contract.named_columns.items()}
    earlier = {name_key(column.name): column for column in remembered}
    found: list[Column | Question] = []
    for source, source_type in raw.items():
        before = earlier.get(name_key(source))
        name, kind = named.get(name_key(source), (before.name if before else source, None))
        kind = "timestamp" if _has_times(contract.columns.get(name), source_type, before) else kind
        missing: Convention = {"missing": [*map(clean_text, contract.read.missing)]} if contract.read.missing else {}
        as_text = Column(name, source, source_type, "text", "VARCHAR", kind is not None, missing)
        own = traits.get(source, ()) if traits is not None else traits_of(before) if before else ()
        is_key = name_key(name) in keys
        as_text = text_column(as_text, own if source_type == "VARCHAR" else (), is_key, contract, before)
        found.append(_without_looking(as_text, kind, before) or question_about(as_text, kind, before, contract, is_key))
    wanted = [one for source, one in zip(raw, found, strict=True) if only is None or name_key(source) in only]
    questions = [one for one in wanted if isinstance(one, Question)]
    is_all = not questions or _look(con, relation, questions)
    if only is not None and could_be_swayed(questions):
        every = read_columns(con, relation, raw, contract, remembered, traits=traits)
        return tuple(column for column in every if name_key(column.source) in only)
    ask_neighbours(questions)
    tidy = _tidy(con, relation, _answers(wanted), earlier) if len(wanted) >= _WIDE and not trusting else set()
    _verify(con, relation, [] if is_all or trusting else [one for one in questions if one.column.source not in tidy])
    _refuse_doubts(con, relation, questions)
    columns = (_with(one, tidy=True) if one.source in tidy else one for one in _answers(wanted))
    return tuple(_with_clock(one, contract) if name_key(one.name) in named else one for one in columns)


def _has_times(rules: ColumnRules | None, source_type: str, earlier: Column | None) -> bool:
    """Limits that are dates may be those of a column of timestamps."""
    kinds = (kind_of(source_type), earlier and earlier.kind)
    return rules is not None and rules.may_have_times and "timestamp" in kinds


def _answers(found: Sequence[Column | Question]) -> list[Column]:
    return [one.answer if isinstance(one, Question) else one for one in found]


def _with(column: Column, **habits: str | bool) -> Column:
    return replace(column, convention=column.convention | habits)


def _tidy(con: Connection, relation: str, columns: list[Column], earlier: dict[str, Column]) -> set[str]:
    """The columns that shorter SQL reads. One that was untidy stays so, since batches that read alike share a query."""
    untidy = {key for key, column in earlier.items() if not column.convention.get("tidy")}
    texts = [one for one in columns if one.source_type == "VARCHAR" and name_key(one.source) not in untidy]
    return tidy_columns(con, relation, texts)


def _with_clock(column: Column, contract: Contract) -> Column:
    """A time that the contract speaks of must be one that its zone's clocks showed."""
    if column.sql_type not in WALL_CLOCKS or contract.timezone == "UTC":
        return column
    return _with(column, clock=contract.timezone)


def _without_looking(column: Column, declared: Kind | None, earlier: Column | None) -> Column | None:
    """The column, where its type and its history already say how it is read."""
    own = kind_of(column.source_type)
    if declared == "text":
        return column
    if column.source_type == "VARCHAR":
        traits = traits_of(column)
        if "duration" in traits and not declared:
            return replace(column, sql_type="INTERVAL")
        if "text" in traits and not declared and not (earlier and earlier.kind != "text"):
            return column
        stays_text = earlier and earlier.kind == "text" and not earlier.convention.get("unsettled")
        return column if stays_text and not declared else None
    # pandas turns integers into floats on the day that one is missing; the dataset's type need not follow.
    flipped = earlier and earlier.kind in NUMBERS and own in NUMBERS and (earlier.kind == "float") != (own == "float")
    if declared in (None, own) and not (flipped and not declared):
        return replace(column, kind=own, sql_type=short_name(column.source_type))
    if declared == "decimal" and own in NUMBERS and not flipped:
        return replace(column, kind=own, sql_type=column.source_type)
    return None


def _look(con: Connection, relation: str, questions: list[Question]) -> bool:
    """Has each consider its first values, and tells whether those are all there are."""
    cells = [
        ident(one.column.source) if one.column.source_type == "VARCHAR" else text_sql(one.column) for one in questions
    ]
    heads, is_all = first_values(con, relation, cells)
    for question, head in zip(questions, heads, strict=True):
        question.hints = replace(question.hints, partial=not is_all)
        question.consider(head)
        if not is_all and (question.reading.doubt or not question.values):
            question.consider(shapes_of(con, relation, text_sql(question.column)))
    return is_all


def _verify(con: Connection, relation: str, pending: list[Question]) -> None:
    for _ in range(_ROUNDS):
        pending = [one for one in pending if one.answer.kind != "text"]
        unread = count_unread(con, relation, [one.answer for one in pending])
        pending = [one for one, count in zip(pending, unread, strict=True) if count and _revised(con, relation, one)]


def _refuse_doubts(con: Connection, relation: str, questions: list[Question]) -> None:
    for question in questions:
        if question.hints.declared and (doubt := question.reading.doubt):
            first = f"SELECT min({ROW}) FROM {relation} WHERE {text_sql(question.column)} = {literal(doubt.value)}"
            first = f"SELECT min(COLUMNS(*)) FROM {collect(con, first)}"
            place = f"row {scalar(con, first)} of column {question.column.name}"
            message = f"'{doubt.value}' in {place} {doubt.question} in the contract."
            raise DoubtError(message, value_doubt(doubt.setting, [question.column.name]))


def _revised(con: Connection, relation: str, question: Question) -> bool:
    before = question.answer
    question.consider(reweighed(con, relation, before, question.values))
    return question.answer != before
