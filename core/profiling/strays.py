"""Sensitive values that slid, or were swapped, into other columns. No card need have found them.

A cell is taken for one when its value or its form is at home in a sensitive column and foreign to its own, when it
quotes its row's sensitive cell, or when that cell is itself out of place and this one could be what it lost.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..contract import name_key
from ..contract.access import is_covered
from ..engine.execution import collect
from ..engine.sql import BATCH, ROW, Connection, ident, literal, literals, sampled

SAMPLE_ROWS = 20_000
RARE = 0.1  # of a column's cells: no more than this may be strays, unless something else gives them away
USUAL = 0.02  # of a column's cells share a form that is its own
TYPICAL = 0.2  # of a sensitive column's cells share a form by which its values are known
REGULAR = 0.8  # of a column's cells must have usual forms before another form means anything
ALIKE = 0.3  # of a column's cells, about as common in another, show that both draw on one list
MOST_VALUES = 2_000  # of one column, the commonest, in a query
SHORTEST_QUOTE = 6  # characters; anything shorter turns up in other cells by chance

_LETTERS = r"[^\W\d_]+"
_TOKENS = re.compile(rf"(\S+@\S+)|(\d{{7,}})|(\d+(?:[.,]\d+)*)|({_LETTERS}(?:[ '’-]+{_LETTERS})*)")
_SIGNS = "@L9a"  # an address, a long number, any other number, words
_PATTERNS = {"@": r"\S+@\S+", "L": r"\d{7,}", "9": r"\d{1,6}(?:[.,]\d+)*", "a": r"\pL+(?:[ '’-]+\pL+)*"}

Stray = tuple[int, int, str, str]  # a batch, a row, a column as `name_key` spells it, and the value


def form_of(text: str) -> str:
    return _TOKENS.sub(lambda token: _SIGNS[(token.lastindex or 1) - 1], text[:200])


def is_telling(text: str) -> bool:
    """A short number may be anything's."""
    return len(text) >= SHORTEST_QUOTE or any(map(str.isalpha, text))


@dataclass(frozen=True)
class Tally:
    """A sample of one column."""

    values: Counter[str]
    rows: int

    @cached_property
    def filled(self) -> int:
        return self.values.total()

    @cached_property
    def forms(self) -> Counter[str]:
        forms = Counter[str]()
        for value, count in self.values.items():
            forms[form_of(value)] += count
        return forms

    @cached_property
    def usual_forms(self) -> set[str]:
        least = min(max(2, USUAL * self.filled), self.filled)
        return {form for form, count in self.forms.items() if count >= least}

    @cached_property
    def repeated(self) -> list[str]:
        return [value for value, count in self.values.most_common(MOST_VALUES) if count > 1]

    def is_rare(self, count: int, among: int) -> bool:
        return count <= max(1, RARE * among) and 2 * count < among

    def values_foreign_to(self, other: "Tally") -> set[str]:
        """Those that are far commoner here than in another column."""
        alike = sum(count for value, count in other.values.items() if count / 2 < self.values[value] < count * 2)
        if alike > ALIKE * other.filled:
            return set()
        return {value for value in self.repeated if self.values[value] >= 2 * other.values[value] and is_telling(value)}

    def forms_foreign_to(self, other: "Tally") -> set[str]:
        def is_foreign(form: str) -> bool:
            there = other.forms[form]
            if form in ("a", "9"):  # many a column mixes words and numbers
                return other.is_rare(there, other.filled)
            return 2 * there * self.filled <= self.forms[form] * other.filled

        return {form for form, count in self.forms.items() if count >= TYPICAL * self.filled and is_foreign(form)}


class StrayFinder:
    """Learns from a sample which values and forms are at home in which column."""

    def __init__(self, sample: Mapping[str, Sequence[str | None]], sensitive: Collection[str]) -> None:
        tallies = {name_key(name): Tally(Counter(filter(None, cells)), len(cells)) for name, cells in sample.items()}
        self._secret = {name: one for name, one in tallies.items() if is_covered(name, sensitive) and one.filled}
        self._public = {name: one for name, one in tallies.items() if not is_covered(name, sensitive)}
        self._values, self._forms = {}, {}
        for name, own in self._public.items():
            self._values[name] = {value for one in self._secret.values() for value in one.values_foreign_to(own)}
            self._forms[name] = {form for one in self._secret.values() for form in one.forms_foreign_to(own)}

    def recognises(self, column: str, text: str) -> bool:
        """From the value alone, without its row."""
        name = name_key(column)
        return text in self._values.get(name, ()) or form_of(text) in self._forms.get(name, ())

    def find(self, con: Connection, relation: str, columns: Mapping[str, str]) -> Iterator[Stray]:
        """`columns` gives the relation's own name for each column. It also has BATCH and ROW."""
        cells = {name_key(name): _as_text(source) for name, source in columns.items()}
        secret = {name: cell for name, cell in cells.items() if name in self._secret}
        public = {name: cell for name, cell in cells.items() if name in self._public}
        if not (secret and public):
            return
        disturbed = " OR ".join(self._is_out_of_place(name, cell) for name, cell in secret.items())
        strays = [
            f"CASE WHEN {self._is_stray(name, cell, secret.values())} THEN {cell} END" for name, cell in public.items()
        ]
        query = f"""FROM (SELECT {BATCH}, {ROW}, [{", ".join(strays)}] AS strays
            FROM (SELECT *, {disturbed} AS _winnow_disturbed FROM {relation})) WHERE list_count(strays) > 0"""
        for batch, row, values in con.execute(f"FROM {collect(con, query)}").fetchall():
            yield from ((batch, row, name, value) for name, value in zip(public, values, strict=True) if value)

    def _is_out_of_place(self, name: str, cell: str) -> str:
        own = self._secret[name]
        signs = [_among(cell, {value for one in self._public.values() for value in one.values_foreign_to(own)})]
        if own.is_rare(own.rows - own.filled, own.rows):
            signs.append(f"{cell} IS NULL")
        if sum(own.forms[form] for form in own.usual_forms) >= min(REGULAR * own.filled, own.filled - 1):
            signs.append(f"NOT {_has_form(cell, own.usual_forms)}")
        return " OR ".join(signs)

    def _is_stray(self, name: str, cell: str, secrets: Iterable[str]) -> str:
        own = self._public[name]
        quotes = " OR ".join(f"(length({one}) >= {SHORTEST_QUOTE} AND contains({cell}, {one}))" for one in secrets)
        harmless = own.usual_forms - {form for one in self._secret.values() for form in one.usual_forms}
        return f"""{_among(cell, self._values[name])} OR {_has_form(cell, self._forms[name])}
            OR CASE WHEN ({quotes}) OR (_winnow_disturbed AND NOT {_has_form(cell, harmless)})
                THEN NOT {_among(cell, own.repeated)} END"""


def sample_cells(
    con: Connection, relation: str, columns: Mapping[str, str], share: float
) -> dict[str, list[str | None]]:
    lists = ", ".join(f"list({_as_text(source)})" for source in columns.values())
    (found,) = con.execute(f"SELECT {lists} FROM {relation} WHERE {sampled(share)}").fetchall()
    return {name: cells or [] for name, cells in zip(columns, found, strict=True)}


def _as_text(column: str) -> str:
    return f"nullif(trim({ident(column)}::VARCHAR), '')"


def _among(cell: str, values: Collection[str]) -> str:
    return f"{cell} IN ({literals(values)})" if values else "false"


def _has_form(cell: str, forms: Collection[str]) -> str:
    def pattern(form: str) -> str:
        return "".join(_PATTERNS.get(sign) or f"\\x{{{ord(sign):x}}}" for sign in form)

    return f"regexp_full_match({cell}, {literal('|'.join(map(pattern, sorted(forms))))})" if forms else "false"
