"""The date or time in a file's name or path."""

import re
from datetime import datetime

# 2025-03-01, 20250301, 2025_03_01, 2025/03/01 or year=2025/month=03/day=01, perhaps with a time such as T09, _0900
# or 09-00-00Z. A month alone needs its hyphen, and an hour alone its T, since other numbers look the same.
STAMP = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?:"
    r"(?:(?P<mark>[-_./]?)|/month=)(?P<month>0[1-9]|1[0-2])(?(mark)(?P=mark)|/day=)(?P<day>0[1-9]|[12]\d|3[01])"
    r"(?:(?:(?P<alone>T|/hour=)|[-_ .]?(?!\d{4}-\d\d-\d\d))(?P<hour>[01]\d|2[0-3])"
    r"(?:[-_:.h]?(?P<minute>[0-5]\d)(?:[-_:.]?(?P<second>[0-5]\d))?|(?(alone)|(?!)))(?P<utc>Z)?)?"
    r"|-(?P<only_month>0[1-9]|1[0-2])(?!-\d))(?!\d)"
)


def stamp_in(name: str) -> str | None:
    """The first date or time in a name, in ISO 8601."""
    if not (found := STAMP.search(name)):
        return None
    parts = found.groupdict("00") | {"month": found["month"] or found["only_month"], "day": found["day"] or "01"}
    written = "{year}-{month}-{day}T{hour}:{minute}:{second}".format_map(parts)
    try:
        datetime.fromisoformat(written)
    except ValueError:
        return None  # 30 February is some other number
    return written + (found["utc"] or "")
