"""The ways in which numbers are written, and the SQL that reads them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from .columns import Column, Convention
from .patterns import GAP, compiled, extracted, matches, naming, replaced
from .plain import number_from_plain

SYMBOL = r"(?:[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫₴₦₱฿])"
_CURRENCY = rf"(?:{SYMBOL}|[A-Z]{{3}}|kr\.?|Fr\.|zł|Kč|Ft|lei)"
_MINUS = "[-\u2212\u2013\u2012\u2010\u2011]"
_SEPARATORS = {",": ",", ".": r"\.", " ": GAP, "'": "['\u2019]"}
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_PARTS = (
    rf"(\+|\(|{_MINUS})?{GAP}*({_CURRENCY})?{GAP}*(\+|\(|{_MINUS})?{GAP}*"
    rf"([.,]?\d(?:[\d.,'’]|{GAP}\d)*{_EXPONENT})"
    rf"{GAP}*(\)|{_MINUS})?{GAP}*({_CURRENCY})?{GAP}*(\)|{_MINUS})?"
)
_SIGNS = {"|": "", "+|": "plus", "-|": "leading", "(|)": "brackets", "|-": "trailing"}
_LONGEST = 400  # a double written out in full
_TEXT, _PLAIN = "_text", "_plain"
Digits = tuple[int, int, int]


@dataclass(frozen=True)
class WrittenNumber:
    """A number, taken apart."""

    text: str
    sign: str  # how it is marked: one of _SIGNS' values
    currency: str
    body: str
    separators: dict[str, str]  # for each decimal mark with which the body can be read, its thousands separator

    def digits(self, mark: str) -> Digits:
        """The digits before the point, those after it, and those after it without trailing zeros."""
        mantissa, _, exponent = self.body.lower().partition("e")
        whole, _, fraction = mantissa.partition(mark)
        shift = int(exponent or 0)
        before = len(re.sub(r"\D", "", whole).lstrip("0")) + shift
        return max(before, 0), max(len(fraction) - shift, 0), max(len(fraction.rstrip("0")) - shift, 0)


@lru_cache
def _body(mark: str, separators: str, padded: bool = True) -> str:
    point = re.escape(mark)
    whole = r"\d+" if padded else r"(?:0|[1-9]\d*)"
    forms = [rf"(?:{whole}(?:{point}\d*)?|{point}\d+){_EXPONENT}"]
    forms += [rf"[1-9]\d{{0,2}}(?:{_SEPARATORS[one]}\d{{3}})+(?:{point}\d+)?" for one in separators]
    if "," in separators:
        forms.append(rf"[1-9]\d?(?:,\d\d)+,\d{{3}}(?:{point}\d+)?")  # lakhs and crores
    return f"(?:{'|'.join(forms)})"


@lru_cache(maxsize=4096)
def parse_number(text: str) -> WrittenNumber | None:
    if len(text) > _LONGEST or not (match := compiled(_PARTS).fullmatch(text)):
        return None
    opening, before, inner, body, closing, after, last = match.groups("")
    sign = _SIGNS.get(re.sub(_MINUS, "-", f"{opening}{inner}|{closing}{last}"))
    separators: dict[str, str] = {}
    for mark in ".,":
        for one in ["", *(one for one in _SEPARATORS if one != mark)]:
            if mark not in separators and compiled(_body(mark, one)).fullmatch(body):
                separators[mark] = one
    if sign is None or (before and after) or not separators:
        return None
    return WrittenNumber(text, sign, before or after, body, separators)


def _dressed(body: str, currency: str, negatives: list[str]) -> str:
    """The pattern of a body with its sign and currency."""
    sign = rf"(?:\+|{_MINUS})"
    signs = [(f"{sign}?{GAP}*", "")]
    signs += [(rf"\({GAP}*", rf"{GAP}*\)")] if "brackets" in negatives else []
    signs += [("", f"{GAP}*{_MINUS}")] if "trailing" in negatives else []
    forms = []
    for left, right in signs:
        if currency:
            forms.append(f"{left}(?:{currency}{GAP}*{body}|{body}{GAP}*{currency}){right}")
            forms.append(f"{currency}{GAP}*{left}{body}{right}|{left}{body}{right}{GAP}*{currency}")
        forms.append(left + body + right)
    return "|".join(forms)


def _undressed(text: str, mark: str) -> str:
    """The plain text of a number that is known to be well formed."""
    negative = matches(text, rf"\D*(?:\(|{_MINUS}).*|.*{_MINUS}\D*")
    body = rf"^(?:\D*?(?:kr|Fr)\.)?[^\d{mark}]*|\D+$|{GAP}|['’{'.' if mark == ',' else ','}]"
    digits = replaced(text, body, "")
    digits = f"replace({digits}, ',', '.')" if mark == "," else digits
    return f"CASE WHEN {negative} THEN '-' ELSE '' END || {digits}"


def is_plain(convention: Convention) -> bool:
    return convention.get("decimal") != "," and not convention.keys() & {"thousands", "currency", "negatives"}


def number_sql(column: Column, text: str) -> str:
    """The trimmed text as a number in the column's convention."""
    how = column.convention
    mark = str(how.get("decimal", "."))
    body = _body(mark, str(how.get("thousands", "")), padded=not how.get("unpadded"))
    negatives = how.get("negatives")
    shape = _dressed(body, re.escape(str(how.get("currency", ""))), negatives if isinstance(negatives, list) else [])
    plain = replaced(_TEXT, f"^{_MINUS}{GAP}*", "-") if is_plain(how) else _undressed(_TEXT, mark)
    fits = matches(_TEXT, shape) + (f" AND NOT {matches(_TEXT, str(how['unseen']))}" if "unseen" in how else "")
    plain = naming(_TEXT, text, f"CASE WHEN {fits} THEN {plain} END")
    return naming(_PLAIN, plain, number_from_plain(column.sql_type, _PLAIN))


def number_repair_sql(column: Column, text: str) -> str:
    """The plain text of a number in any convention, unless it has two readings or another currency."""
    currency = re.escape(str(column.convention.get("currency", ""))) or r"[A-Z]{0,2}\p{Sc}|[A-Z]{3}"
    bare = replaced(replaced(text, rf"^([-−(]?)(?:{currency})|(?:{currency})([-)]?)$", r"\1\2"), r"\pZ|['’]", " ")
    signed = replaced(bare, r"^ *(?:\( *(.*?) *\)|[-−–] *(.*?)|(.*?) *-) *$", r"-\1\2\3")
    point, comma = (
        matches(_TEXT, rf"-?(?:\d+|[1-9]\d?\d?(?:[{others} ]\d{{3}})+)(?:[{mark}]\d+)?")
        for mark, others in (".,", ",.")
    )
    # 1,250 has two readings, but only one of them is an integer.
    by_point = matches(_TEXT, "[^.]*" if column.kind == "integer" else "[^.,]*")
    plain = (
        f"CASE WHEN {point} AND (NOT {comma} OR {by_point}) THEN translate({_TEXT}, ', ', '') "
        f"WHEN {comma} AND NOT {point} THEN translate({_TEXT}, ',. ', '.') END"
    )
    fraction = r"\.0+" if column.kind == "integer" else r"\.\d+"
    fitting = extracted(plain, rf"^-?\d{{1,18}}(?:{fraction})?$")
    return naming(_TEXT, f"trim({signed})", naming(_PLAIN, fitting, f"nullif({_PLAIN}, '')"))
