"""What a column's name says of it. It imports nothing heavy, so that `check` can use it."""

import re

_CODES = "id key code no nr num number ref index zip zipcode postcode phone sku ean isbn iban fips uuid"
# A whole number that is named for one thing numbers it. A count of such things is named in the plural.
_THINGS = (
    "account agent batch beat branch bus cabin category channel city cluster continent country county customer "
    "department device district employee flight gate invoice item line machine market member name order patient "
    "plant port precinct product province region room route seat sensor shop site state station status store "
    "supplier terminal ticket tract train type user vendor ward warehouse zone"
)
_CODE_WORDS, _THING_WORDS = frozenset(_CODES.split()), frozenset(_THINGS.split())
# Names in one case often have no gaps. Many ordinary words end in `id`, `no` or `key`, so those need a known start.
_OWNERS = "|".join([*_THING_WORDS, "acct", "card", "client", "cust", "emp", "prod", "trans", "txn"])
_GLUED = re.compile(rf".+(zip|code|phone|fips|uuid)|({_OWNERS})(id|key|no|nr|num|number|ref)")
_QUANTITIES = frozenset(["per", "by", "of", "total", "count", "sum", "avg", "mean", "price", "cost", "sq", "square"])
_TOTALS = frozenset(["total", "sum", "count", "cum", "cumulative", "running", "ytd", "balance", "reading"])
_PERIODS = frozenset(["year", "quarter", "month", "week", "weekday", "day", "hour", "minute"])
_CLOCK_WORDS = frozenset(["time", "hhmm", "hour", "minute"])


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)] or [""]


def named_as_code(name: str) -> bool:
    """`customer_id`, `InvoiceNo`, `zip` or `SHIPZIP`, but not `number_of_items`."""
    words = _words(name)
    is_code = words[-1] in _CODE_WORDS or words[0] == "id" or _GLUED.fullmatch(words[-1]) is not None
    return is_code and _QUANTITIES.isdisjoint(words)


def named_as_identifier(name: str) -> bool:
    """For whole numbers: a code, or one thing, such as `store` or `police_district`, but not `sales_per_store`."""
    words = _words(name)
    return named_as_code(name) or (words[-1] in _THING_WORDS and _QUANTITIES.isdisjoint(words))


def named_as_total(name: str) -> bool:
    """`total_cases` or `cumulative_sales`, which rise as serial numbers do."""
    return not _TOTALS.isdisjoint(_words(name))


def named_as_period(name: str) -> bool:
    """`month` or `fiscal_year`, but not `rides_per_day`."""
    words = _words(name)
    return words[-1] in _PERIODS and _QUANTITIES.isdisjoint(words)


def named_as_clock(name: str) -> bool:
    return _words(name)[-1] in _CLOCK_WORDS
