"""Makers of sound values. Each returns a function that gives one value of a new, random kind of column.

Sound data is untidy, so these are too: they have rare forms, odd names, abbreviations and near twins.
"""

import math
import string
import uuid
from datetime import datetime, timedelta

from . import stock

CASES = [str.upper, str.lower, str.title, str.title, str.capitalize, str]
DATES = ["%Y-%m-%d"] * 3 + ["%m/%d/%Y", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%b %-d, %Y"]
MOMENTS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M",
    "%-m/%-d/%Y %-I:%M %p",
    "%H:%M",
    "%-I:%M %p",
    "%Y-%m",
    "%b-%y",
    "%Y-W%V",
]


def rarely(rng):
    """How often an honest oddity comes."""
    return rng.choice([0, 0, 0.002, 0.01, 0.03, 0.1, 0.3])


def skewed(rng, options, skew=2.0):
    return options[int(len(options) * rng.random() ** skew)]


def name_maker(rng):
    """Known names, names that no list has, and other spellings of known ones, such as Smyth."""
    foreign, respelt = rng.choice([0.02, 0.1, 0.3, 0.7]), rng.choice([0, 0.03, 0.1, 0.2])
    pool = rng.sample(stock.names(), rng.choice([60, 400, 5000]))
    spellings = [
        ("i", "y"),
        ("y", "ie"),
        ("c", "k"),
        ("s", "z"),
        ("e", "a"),
        ("o", "e"),
        ("ll", "l"),
        ("n", "nn"),
        ("t", "tt"),
    ]

    def name():
        if rng.random() < foreign:
            return rng.choice(stock.foreign_words())
        found = skewed(rng, pool)
        if rng.random() < respelt:
            return rng.choice([found[0] + found[1:].replace(*rng.choice(spellings), 1), found + rng.choice("aesn")])
        return found

    return name


def word_maker(rng):
    """A vocabulary with its jargon, plurals, compounds and abbreviations."""
    size, cut = rng.choice([15, 60, 300, 2000]), rng.choice([0, 0, 0.02, 0.1, 0.25])
    pool = [rng.choice(stock.short_words() if rng.random() < 0.6 else stock.words()) for _ in range(size)]
    for _ in range(int(size * rng.choice([0, 0.05, 0.2]))):
        pool[rng.randrange(size)] = rng.choice(
            [rng.choice(stock.foreign_words()).lower(), rng.choice(pool) + rng.choice(pool)]
        )

    def word():
        found = skewed(rng, pool)
        if rng.random() < cut:
            return rng.choice(
                [found[:3], found[:4], found[0] + "".join(c for c in found[1:] if c not in "aeiou"), found + "s"]
            )
        return found

    return word


def people(rng):
    first, last, odd, case = name_maker(rng), name_maker(rng), rarely(rng), rng.choice([str, str, str.upper])
    layout = rng.choice(["{0} {1}", "{0} {1}", "{1}, {0}", "{0}", "{1}", "{0[0]}. {1}"])
    extras = ["{} Jr.", "{} III", "Mc{}", "O'{}", "de {}", "van der {}", "{}-Lee", "Di{}"]
    return lambda: case(layout.format(first(), rng.choice(extras).format(last()) if rng.random() < odd else last()))


def organisations(rng):
    name, word, odd, width = name_maker(rng), word_maker(rng), rarely(rng), rng.choice([99, 99, 99, 25, 20])
    case = rng.choice([str, str.upper, lambda text: text.upper() if hash_of(text) % 3 else text])
    endings = rng.sample(
        ["Inc", "Inc.", "LLC", "Ltd", "Co.", "Corp", "& Sons", "School", "Center", "Apts.", "", "", ""], 7
    )

    def one():
        parts = [rng.choice([name(), word().title()]) for _ in range(rng.choice([1, 1, 2, 2, 3]))]
        if rng.random() < odd:
            initials = "".join(rng.choices(string.ascii_uppercase, k=3))
            extras = [
                f"#{rng.randrange(999)}",
                initials,
                f"({word()})",
                "&",
                f"{name()}'s",
                str(rng.randrange(99)),
                "-",
            ]
            parts.insert(rng.randrange(len(parts) + 1), rng.choice([*extras, f"{initials}*{name()}", f"{word()}.com"]))
        return case(" ".join([*parts, skewed(rng, endings)]))[:width].strip()

    return one


def hash_of(text):
    return sum(text.encode())


def addresses(rng):
    name, odd, case, sided = (
        name_maker(rng),
        rarely(rng),
        rng.choice([str, str.upper, str.lower]),
        rng.choice([0, 0.2, 0.97]),
    )
    streets = [
        rng.choice([name(), name(), name(), f"{rng.randrange(4, 120)}th", f"{name()} {name()}"])
        for _ in range(rng.choice([30, 300, 3000]))
    ]
    kinds = rng.choice(
        [["St", "Ave", "Rd", "Blvd", "Dr", "Pl", "Pkwy"], ["Street", "St.", "Avenue", "Ave.", "Road", "St", "Lane"]]
    )

    def one():
        number, side = (
            str(int(rng.lognormvariate(6.5, 1.3)) + 1),
            rng.choice("NSEW") + " " if rng.random() < sided else "",
        )
        street = f"{side}{skewed(rng, streets)} {skewed(rng, kinds)}"
        if rng.random() < odd:
            odd_ones = [f"{number}-{rng.randrange(99)} {street}", f"{number}A {street}", street, f"PO Box {number}"]
            return case(
                rng.choice([*odd_ones, f"{number} {street} #{rng.randrange(40)}", f"{number} {street}, Suite 2"])
            )
        return case(f"{number} {street}")

    return one


def phrases(rng):
    word, case, odd = word_maker(rng), rng.choice(CASES), rarely(rng)
    length, gap = rng.choice([1, 1, 1, 2, 2, 3, 5, 14]), rng.choice("     _-")
    extras = [
        "{} {n}",
        "{} ({w})",
        "{}/{w}",
        "{}, {w}",
        "{} & {w}",
        "{n} {}",
        "{} - {w}",
        "{} {n}cm",
        "non-{}",
        "{}.",
        "{}?",
        "{}: {w}",
    ]

    def one():
        text = gap.join(word() for _ in range(rng.randint(max(1, length // 2), length)))
        return case(rng.choice(extras).format(text, n=rng.randrange(1, 30), w=word()) if rng.random() < odd else text)

    return one


def labels(rng):
    """Families of values that differ in one sign, and mean different things."""
    stem, low, step = rng.choice(stock.short_words()).title(), rng.choice([0, 5, 18]), rng.choice([5, 10, 15])
    bands = [f"{n}-{n + step - 1}" for n in range(low, 80, step)]
    options = rng.choice([
        [f"{stem} {mark}" for mark in "ABCDEF"], [f"{stem} {n}" for n in range(1, 25)],
        [f"{stem} {n}" for n in ("I", "II", "III", "IV")], [*bands, "85+", "<5", "All ages", "Unknown"],
        [f"{band} years" for band in bands] + ["85 years and over", "Under 1 year"],
        [f"${n},000 - ${n + 9},999" for n in range(10, 90, 10)] + ["$100,000+"],
        ["A", "B", "A-", "B+", "A+", "C", "B-"], ["M", "L", "S", "XL", "XS", "XXL"], ["Y", "N"], ["M", "F", "U", "X"],
        ["Yes", "No", "Unknown"], ["yes", "no"], ["Male", "Female", "Total"],
        ["N", "S", "E", "W", "NE", "NW", "SE", "SW"],
        [f"{year}-{year + 1}" for year in range(2001, 2020)], [f"Q{n} {year}" for year in (2021, 2022) for n in "1234"],
        ["st", "rd", "dr", "ln", "blvd", "fwy", "ave", "pkwy", "ct", "hwy", "cir", "pl", "trl", "tr", "pky"],
        ["Mr", "Mrs", "Ms", "Miss", "Dr", "Mx"], [stem, f"Un{stem.lower()}", f"{stem}s", "Other", "None"],
    ])  # fmt: skip
    skew = rng.choice([1, 2, 6])
    return lambda: skewed(rng, options, skew)


def listed(rng):
    options, case = rng.choice(stock.lists()), rng.choice([str, str, str, str.upper])
    return lambda: case(rng.choice(options))


def _template(rng):
    parts = []
    for _ in range(rng.randint(1, 4)):
        size, start = rng.randint(1, 6), rng.random()
        letters, prefix = (
            rng.sample(string.ascii_uppercase, rng.choice([2, 5, 26])),
            "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 3))),
        )
        span = rng.choice([1, 1, 0.1, 0.01])
        parts.append(
            rng.choice(
                [
                    lambda size=size, start=start, span=span: (
                        f"{int(10**size * ((start + span * rng.random()) % 1)):0{size}}"
                    ),
                    lambda size=size, start=start, span=span: (
                        f"{int(10**size * ((start + span * rng.random() ** 4) % 1)):0{size}}"
                    ),
                    lambda size=size: str(int(10 ** (size * rng.random() ** 0.3))),
                    lambda size=size, letters=letters: "".join(rng.choices(letters, k=min(size, 3))),
                    lambda prefix=prefix: prefix,
                    lambda size=size: "".join(rng.choices(string.digits * 4 + string.ascii_uppercase, k=size)),
                ]
            )
        )
    gap = rng.choice(["", "", "-", "-", "_", "/", ".", " "])
    return lambda: gap.join(part() for part in parts)


def codes(rng):
    usual, other, odd, mixed = _template(rng), _template(rng), rarely(rng), rarely(rng) * rng.choice([0, 1])
    kinds = rng.sample(["C{}", "{}A", "{}B", "{}-1", "{}-2", "{}R", "X{}", "{}/2"], rng.choice([1, 2, 4]))
    special = [rng.choice(stock.short_words()).upper() for _ in range(3)] if rng.random() < 0.2 else []

    def one():
        if rng.random() < odd:
            return rng.choice([*kinds, *special]).format(usual())
        return other() if rng.random() < mixed else usual()

    return one


def contacts(rng):
    name, odd, zone = name_maker(rng), rarely(rng), rng.randrange(1000, 90_000)
    areas, hosts = [rng.randrange(201, 990) for _ in range(rng.choice([1, 3, 40]))], [name().lower() for _ in range(9)]
    phone = rng.choice(["{}-{}-{:04}", "({}) {}-{:04}", "+1 {} {} {:04}", "{}{}{:04}"])
    return rng.choice(
        [
            lambda: (
                phone.format(skewed(rng, areas, 5), rng.randrange(200, 999), rng.randrange(9999))
                + " x12" * (rng.random() < odd / 3)
            ),
            lambda: (
                f"{name()}{rng.choice(['.', '', '_'])}{name()}{rng.choice(['', '', rng.randrange(99)])}"
                f"@{skewed(rng, hosts)}.com".lower()
            ),
            lambda: f"{zone + int(rng.expovariate(1 / 300)):05}" + f"-{rng.randrange(9999):04}" * (rng.random() < odd),
            lambda: (
                f"https://www.{skewed(rng, hosts)}.org/{name().lower()}"
                + f"?id={rng.randrange(999)}" * (rng.random() < odd)
            ),
            lambda: str(uuid.UUID(int=rng.getrandbits(128))),
            lambda: f"{rng.getrandbits(40):010x}",
            lambda: f"{rng.choice([10, 10, 192, 172])}.{rng.randrange(255)}.{rng.randrange(255)}.{rng.randrange(255)}",
            lambda: f"{rng.randrange(1, 4)}.{int(rng.expovariate(0.2))}.{int(rng.expovariate(0.4))}",
        ]
    )


def times(rng):
    layout, last = rng.choice(DATES * 2 + MOMENTS), datetime(rng.randrange(1990, 2026), rng.randrange(1, 13), 9)
    span, tail = rng.choice([20, 300, 1000, 8000]), rng.choice([0, 0, 0.5, 1])
    return lambda: (last - timedelta(min(40_000, span * rng.random() * rng.lognormvariate(0, tail)))).strftime(layout)


def numbers(rng):
    size, spread, places = (
        10 ** rng.uniform(0, 6),
        rng.choice([0.01, 0.05, 0.3, 1, 2]),
        rng.choice([0, 0, 1, 2, 2, 4, 6, 13]),
    )
    zeros, far, top, tail = (
        rng.choice([0, 0, 0, 0.3, 0.9]),
        rarely(rng) * rng.choice([0, 0, 0.3]),
        rng.choice([4, 7, 12, 31, 50, 100]),
        rng.choice([1, 1, 2]),
    )
    year, trimmed = rng.randrange(1990, 2026), rng.random() < 0.6

    def amount():
        value = 0 if rng.random() < zeros else size * rng.lognormvariate(0, spread * (8 if rng.random() < far else 1))
        value = min(value, 1e12)
        return repr(round(value, places)) if trimmed and places else f"{value:.{places}f}"

    return rng.choice(
        [
            amount,
            amount,
            amount,
            amount,
            lambda: str(rng.randint(1, top)),
            lambda: str(int(rng.gammavariate(top / 6, 4) ** tail * rng.lognormvariate(0, 0.3))),
            lambda: str(int(rng.paretovariate(1.5)) * (top if zeros else 1)),
            lambda: str(year - int(top * rng.random() ** tail * rng.lognormvariate(0, spread / 3))),
            lambda: repr(rng.randrange(100) / rng.choice([1, 2, 4, 5, 10, 10, 20, 3 if far else 8, top])),
            lambda: f"{rng.gauss(0, size):.{min(places, 4)}f}",
            lambda: f"{40 + top / 10 + rng.gauss(0, spread) * (10 if rng.random() < far else 1):.5f}",
            lambda: str(year * 30 + int(top * rng.random()) + (rng.randrange(3000) if rng.random() < far else 0)),
        ]
    )


def measures(rng):
    """Numbers inside text."""
    x, y, spread, odd = rng.uniform(-60, 60), rng.uniform(-170, 170), rng.choice([0.1, 1, 10]), rarely(rng)
    places, first, second = rng.choice([2, 4, 6, 12]), *rng.sample(stock.short_words(), 2)
    layout = rng.choice(["{}%", "${:,}.00", "{} kg", "{} min", f"{{}} {first}s", "{:,}", "{}"])
    point = rng.choice(["({}, {})", "POINT ({} {})", "{},{}"])
    size = rng.choice([2, 4, 7])
    return rng.choice([
        lambda: point.format(round(rng.gauss(x, spread), places), round(rng.gauss(y, spread), places)),
        lambda: layout.format(math.ceil(rng.lognormvariate(size, 1))),
        lambda: rng.choice(["<5", "<1", ">100"]) if rng.random() < odd else str(int(rng.lognormvariate(3, 1))),
        lambda: f"{first}: {int(rng.lognormvariate(size, 1))} / {second}: {int(rng.lognormvariate(size, 1))}",
        lambda: f"{(block := int(rng.lognormvariate(3, 1)))}00-{block}99",
    ])  # fmt: skip


MAKERS = {
    people: 2, organisations: 3, addresses: 2, phrases: 7, labels: 3, listed: 4, codes: 5, contacts: 2, times: 4,
    numbers: 8, measures: 2,
}  # fmt: skip


def any_maker(rng):
    (kind,) = rng.choices(list(MAKERS), list(MAKERS.values()))
    return kind, kind(rng)
