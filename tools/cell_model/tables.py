"""Sound tables: columns of text, some of which follow from others, always or only mostly."""

import bisect
import itertools

from . import stock, values

SIZES = [30, 60, 100, 150, 200, 200, 300, 300, 500, 500, 800, 1200, 2500]


def sound_table(rng):
    draw = rng.random()
    if draw < 0.03:
        return [list(cells) for cells in rng.choice(stock.real_tables())]
    rows, columns = rng.choice(SIZES), []
    for _ in range(rng.randint(2, 7)):
        columns += _entity(rng, rows) if rng.random() < 0.3 else [_column(rng, rows)]
    if rng.random() < 0.25:
        columns += _districts(rng, rows)
    columns = [_untidy(rng, cells) for cells in columns]
    if rng.random() < 0.3:
        start, layout = rng.choice([1, 1000, 52_000]), rng.choice(["{}", "{}", "R{:06}"])
        columns.insert(0, [layout.format(start + row) for row in range(rows)])
    return columns


def export(rng):
    """A join of a database's tables, in which whatever follows from a key does so without exception."""
    rows = rng.choice(SIZES[2:-1])
    columns = [column for _ in range(rng.randint(1, 2)) for column in _entity(rng, rows, exceptions=0)]
    words = rng.sample(stock.short_words(), 8)
    plain = [
        lambda: rng.choice(["yes", "no"]),
        lambda: f"{rng.randrange(1, 900)} {rng.choice(words[:5]).title()} {words[5].title()}",
    ]
    columns += [[make() for _ in range(rows)] for make in plain if rng.random() < 0.4]
    return columns + [_column(rng, rows) for _ in range(rng.randint(0, 2))]


def _draws(rng, count, rows):
    """Places among `count` things, of which some are much commoner than others."""
    skew = rng.choice([0, 0, 0.7, 1, 1.5, 2.5])
    weights = list(itertools.accumulate(1 / (rank + 1) ** skew for rank in range(count)))
    return rng.choices(range(count), cum_weights=weights, k=rows)


def _column(rng, rows):
    kind, make = values.any_maker(rng)
    is_open = kind in (values.labels, values.numbers, values.measures, values.times, values.contacts)
    if rng.random() < (0.75 if is_open else 0.3):
        return [make() for _ in range(rows)]
    pool = [make() for _ in range(rng.choice([1, 1, 2, 3, 4, 6, 10, 20, 50, 150, rows]))]
    return [pool[place] for place in _draws(rng, len(pool), rows)]


def _entity(rng, rows, exceptions=0.5):
    """A thing's code, and what goes with it. Things change, or share a name, so there may be honest exceptions."""
    count = rng.choice([4, 10, 25, max(5, rows // 20), max(5, rows // 8), max(5, rows // 3)])
    things, columns = _draws(rng, count, rows), []
    for place in range(rng.randint(2, 5)):
        make = (
            rng.choice([values.codes, values.organisations, values.listed, values.phrases])(rng)
            if not place
            else values.any_maker(rng)[1]
        )
        pool = [make() for _ in range(rng.choice([count, count, max(2, count // 4), 3]) if place else count)]
        own = pool if len(pool) == count else rng.choices(pool, k=count)
        cells = [own[thing] for thing in things]
        if place and rng.random() < exceptions:
            share, is_bunched = rng.choice([0.01, 0.03, 0.1, 0.2]), rng.random() < 0.55
            second = {
                thing: rng.choice([*pool, make()])
                for thing in range(count)
                if rng.random() < (3 * share if is_bunched else 1)
            }
            for row, thing in enumerate(things):
                if thing in second and rng.random() < (0.3 if is_bunched else share):
                    cells[row] = second[thing] if is_bunched else rng.choice(pool)
        columns.append(cells)
    return columns


def _districts(rng, rows):
    """Ways to divide one map, such as postcodes and wards. Each tells the others, except at its edges."""
    spots, columns = [rng.betavariate(2, 2) for _ in range(rows)], []
    for _ in range(rng.randint(2, 3)):
        make, count = (
            rng.choice([values.codes, values.listed, values.people])(rng),
            rng.choice([3, 8, 25, 70, rows // 4]),
        )
        edges, names, blur = (
            sorted(rng.random() for _ in range(count)),
            [make() for _ in range(count + 1)],
            rng.choice([0, 0.003]),
        )
        columns.append([names[bisect.bisect(edges, rng.gauss(spot, blur))] for spot in spots])
    return columns


def _untidy(rng, cells):
    """Blanks, and ways of writing that a column's owner would not call mistakes."""
    draw, share = rng.random(), rng.choice([0.003, 0.02, 0.1, 0.5])
    if draw < 0.12:
        return ["" if rng.random() < share else cell for cell in cells]
    if draw < 0.15:
        word = rng.choice(["Unknown", "None", "Other", "UNKNOWN", "Not given", "Total"])
        return [word if rng.random() < share else cell for cell in cells]
    if draw < 0.25 and len(set(cells)) > len(cells) / 5:
        ways = [
            str.upper,
            lambda cell: cell + ".",
            lambda cell: cell.replace(".", ""),
            lambda cell: cell.replace(" ", "", 1),
        ]
        return [rng.choice(ways)(cell) if " " in cell and rng.random() < min(share, 0.1) else cell for cell in cells]
    return cells


def reports(rng):
    """Sources of differing care that report on the same things: the table as they tell it, and as it is."""
    sources, makers = (
        rng.sample(stock.short_words(), rng.randint(5, 25)),
        [rng.choice([values.times, values.numbers])(rng) for _ in range(rng.randint(2, 4))],
    )
    care = {source: rng.choice([0.99, 0.97, 0.8, 0.55, 0.4]) for source in sources}
    told, true = [], []
    for thing in range(rng.randint(30, 100)):
        facts, copied = [make() for make in makers], [make() for make in makers]
        for source in (source for source in sources if rng.random() < 0.85):
            said = [
                fact if rng.random() < care[source] else rng.choice([copy, make(), ""])
                for fact, copy, make in zip(facts, copied, makers, strict=True)
            ]
            told.append([source, f"T-{thing}", *said])
            true.append([source, f"T-{thing}", *facts])
    return [[list(cells) for cells in zip(*rows, strict=True)] for rows in (told, true)]
