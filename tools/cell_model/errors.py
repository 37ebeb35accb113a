"""Errors of the kinds that hands, scanners, spreadsheets and exports make. Each takes a value and its column."""

import html
import re
import string
from datetime import datetime

from . import stock
from .values import DATES

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_KEYS = ["1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"]
_LOOKALIKES = {
    "0": "O",
    "O": "0",
    "1": "l",
    "l": "1",
    "I": "1",
    "5": "S",
    "S": "5",
    "o": "0",
    "m": "rn",
    "e": "c",
    "8": "B",
}


def _key_for(rng, char, habit):
    """A wrong key: one beside the right one, any at all, or the one that always sticks."""
    row = next((row for row in _KEYS if char.lower() in row), None)
    if habit["keys"] == "near" and row:
        key = row[(row.index(char.lower()) + rng.choice([-1, 1])) % len(row)]
    else:
        key = habit["stuck"] if habit["keys"] == "stuck" else rng.choice(string.ascii_lowercase + string.digits[:4])
    return key.upper() if char.isupper() and rng.random() < habit["shift"] else key


def typo(rng, value, column, habit):
    at = rng.randrange(len(value))
    head, own, following, tail = value[:at], value[at], value[at + 1 : at + 2], value[at + 2 :]
    key = _key_for(rng, own, habit)
    edits = [
        following,
        key + own + following,
        own + key + following,
        own + own + following,
        following + own,
        key + following,
    ]
    slipped = head + rng.choices(edits, habit["edits"])[0] + tail
    return typo(rng, slipped, column, habit) if slipped and rng.random() < habit["again"] else slipped


def stuck_key(rng, value, column, habit):
    return value.replace(rng.choice(value), habit["stuck"])


def misread(rng, value, column, habit):
    places = [at for at, char in enumerate(value) if char in _LOOKALIKES]
    return value[: (at := rng.choice(places))] + _LOOKALIKES[value[at]] + value[at + 1 :] if places else value


def capitals(rng, value, column, habit):
    return rng.choice([value.upper(), value.lower(), value.title()])


def separators(rng, value, column, habit):
    marks = [char for char in value if not char.isalnum()]
    return value.replace(rng.choice(marks), rng.choice(["", " ", "-", "_", ".", "  "])) if marks else value + "."


def padded(rng, value, column, habit):
    return rng.choice(habit["padding"]).format(value)


def cut_short(rng, value, column, habit):
    return value[: max(1, int(len(value) * rng.uniform(0.4, 0.9)))]


def garbled(rng, value, column, habit):
    if value.isascii():
        return html.escape(value) if rng.random() < 0.5 else value.replace("'", "''")
    return rng.choice(
        [value.encode().decode("cp1252", "replace"), value.encode("ascii", "replace").decode().replace("?", "\ufffd")]
    )


def placeholder(rng, value, column, habit):
    return rng.choice(habit["placeholders"])


def sentinel(rng, value, column, habit):
    return rng.choice(["-999", "9999999", "-1", "-9999"]) if _NUMBER.fullmatch(value) else "1900-01-01"


def blank(rng, value, column, habit):
    return ""


def another_rows(rng, value, column, habit):
    return rng.choice(column)


def nonsense(rng, value, column, habit):
    return rng.choice(
        [rng.choice(stock.words()), "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(2, 8)))]
    )


def unit(rng, value, column, habit):
    return rng.choice(habit["units"]).format(value)


def number_format(rng, value, column, habit):
    if not _NUMBER.fullmatch(value):
        return re.sub(r"[^\d.]", "", value) if rng.random() < 0.5 else value.replace(" ", "").upper()
    return value.replace(".", ",") if "." in value else f"{int(value):,}"


def lost_zeros(rng, value, column, habit):
    return value.lstrip("0")


def wrong_number(rng, value, column, habit):
    if not _NUMBER.fullmatch(value):
        return re.sub(
            r"\d+", lambda run: str(rng.randrange(10 ** len(run[0]))) if rng.random() < 0.5 else run[0], value
        )
    number, places = float(value), len(value.partition(".")[2])
    wrong = rng.choice(
        [
            number * 10 ** rng.choice([-2, -1, 1, 2, 3]),
            -number,
            number * rng.uniform(0.3, 3),
            number + rng.gauss(0, 40),
            number * 2.54,
        ]
    )
    return repr(wrong) if places and habit["unrounded"] else f"{wrong:.{places}f}"


def date_format(rng, value, column, habit):
    for layout in DATES:
        try:
            return datetime.strptime(value, layout.replace("%-", "%")).strftime(rng.choice(habit["dates"]))
        except ValueError:
            continue
    return value


_TEXTS = {
    typo: 18,
    stuck_key: 1,
    misread: 1,
    capitals: 3,
    separators: 2,
    padded: 2,
    cut_short: 1,
    garbled: 2,
    nonsense: 0.5,
}
_NUMBERS = {typo: 2, misread: 1, unit: 3, number_format: 2, wrong_number: 6, sentinel: 1.5, padded: 0.5, nonsense: 0.3}
_CODES = {
    typo: 13,
    stuck_key: 1,
    misread: 1,
    capitals: 1,
    separators: 2,
    padded: 1,
    cut_short: 1,
    lost_zeros: 1,
    wrong_number: 1,
    number_format: 1,
    nonsense: 0.5,
}
_DATES = {typo: 5, date_format: 6, wrong_number: 1, sentinel: 0.7, padded: 0.5, cut_short: 0.5}
_ANY = {placeholder: 2, blank: 2, another_rows: 5}


def _habit(rng):
    """The ways of one person or program. Within a table they repeat."""
    return {
        "keys": rng.choice(["near", "near", "any", "any", "stuck"]),
        "stuck": rng.choice("xqzj#"),
        "shift": rng.choice([1, 1, 0.5, 0]),
        "edits": [rng.random() ** 2 * weight for weight in (2, 1, 1, 1, 2, 2)],
        "again": rng.choice([0, 0, 0.1]),
        "padding": rng.sample(
            [
                "{}*",
                "{} **",
                "#{}",
                "{};",
                '"{}"',
                "{}?",
                "'{}",
                "{},",
                "_{}",
                "{}!!",
                "{} (1)",
                "{}\u200b",
                "x{}",
                "{}_old",
            ],
            rng.choice([1, 3]),
        ),
        "placeholders": rng.sample(
            ["?", "-", "n/a", "N/A", "unknown", "TBD", "missing", "null", "--", ".", "#REF!", "xxx", "none"],
            rng.choice([1, 4]),
        ),
        "units": rng.choice(
            [
                ["{} kg", "{}kg", "{} KG"],
                ["${}"],
                ["{}%"],
                ["{} oz", "{} oz.", "{} ounce"],
                ["{} EUR", "€{}"],
                ["{} units"],
            ]
        ),
        "dates": rng.sample([*DATES, "%B %d, %Y", "%Y%m%d"], rng.choice([1, 3])),
        "unrounded": rng.random() < 0.4,
    }


def _kinds_for(cells):
    value = next(filter(None, cells), "")
    if _NUMBER.fullmatch(value):
        return _NUMBERS | _ANY | ({lost_zeros: 4} if any(re.match(r"0\d", cell) for cell in cells[:50]) else {})
    if re.fullmatch(r"\w+[-/. ]\w+[-/., ]+\d+", value) and re.search(r"(19|20)\d\d", value):
        return _DATES | _ANY
    return (_CODES if sum(map(str.isdigit, value)) > len(value) / 3 else _TEXTS) | _ANY


def spoilt(rng, sound, is_export=False):
    """A copy with errors: none, a few here and there, or so many that a third of a column is wrong."""
    columns, habit = [list(cells) for cells in sound], _habit(rng)
    rate, reach = rng.choice([0, 0, 1e-9, 1e-9, 0.003, 0.01, 0.03, 0.06, 0.1, 0.15, 0.25]), rng.choice([0.25, 0.6, 1])
    rate = rng.choice([1e-9, 1e-9, 0.003, 0.01, 0.03]) if is_export else rate
    for place, cells in enumerate(sound if rate else ()):
        filled = [row for row, cell in enumerate(cells) if cell]
        if not filled or rng.random() > reach:
            continue
        options = _kinds_for(cells) | ({another_rows: 25, blank: 8} if is_export else {})
        kinds = rng.choices(list(options), list(options.values()), k=rng.choice([1, 2, 3, 6]))
        share = rng.choice([0.5, 1]) if kinds == [unit] and rate > 0.05 else min(0.45, rate * rng.uniform(0.3, 1.7))
        for row in rng.sample(filled, max(1, int(share * len(filled)))):
            columns[place][row] = rng.choice(kinds)(rng, cells[row], cells, habit).strip()
    if rate and len(sound) > 1 and rng.random() < 0.25:
        _shift(rng, sound, columns, min(rate, 0.05))
    if rate and rng.random() < 0.15:
        for _ in range(rng.randint(1, 3)):  # a key that was typed twice
            first, second = sorted(rng.sample(range(len(sound[0])), 2))
            columns[0][second] = sound[0][first]
    return columns


def _shift(rng, sound, columns, rate):
    """Values that ran together, or landed in each other's column."""
    place, is_swap = rng.randrange(len(sound) - 1), rng.random() < 0.5
    left, right = sound[place], sound[place + 1]
    for row in rng.sample(range(len(left)), max(1, int(rate * len(left)))):
        cells = (right[row], left[row]) if is_swap else (f"{left[row]} {right[row]}".strip(), "")
        columns[place][row], columns[place + 1][row] = cells
