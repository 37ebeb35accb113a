"""Generated tables, written in every convention, come back as they were."""

import csv
import io
import random
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from core.engine.sql import connect, literals
from core.sources import plain_sql
from tests.sources.reading import opened, read_cells, typed_rows

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d"]
MARKS = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")]
MINUSES = ["-{}", "\u2212{}", "({})", "{}-"]
CONTRACT = "columns: {amount: {type: decimal}, day: {type: date}, note: {type: text}}"


@pytest.mark.parametrize("seed", range(60))
def test_a_table_survives_any_way_of_saving_it(tmp_path, seed):
    rng = random.Random(seed)
    (mark, thousands), minus, day_format = rng.choice(MARKS), rng.choice(MINUSES), rng.choice(DAYS)
    currency, moment_format = rng.choice(["{}", "${}", "{} €"]), rng.choice(["%H:%M:%S", "%I:%M:%S %p"])

    def amount(value):
        digits = f"{abs(value):,.2f}".translate({ord(","): thousands, ord("."): mark})
        return (minus if value < 0 else "{}").format(currency.format(digits))

    rows = []
    for number in range(rng.randint(3, 30)):
        at = datetime(2025, 4, 25) + timedelta(seconds=number and rng.randint(-(10**9), 10**8))
        note = "x" + "".join(rng.choices("ab ,;|\t\n\"'é字=", k=rng.randint(0, 6))) + "y"
        rows.append((f"{number:05}", Decimal(rng.randint(-(10**9), 10**9) // 10 ** rng.randint(0, 8)) / 100, at, note))
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    write = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting)
    spare = rng.choice([[], [""]])
    write.writerows(rng.choice([[], [["Monthly sales"]], [["Sales"], [], ["Exported:", "2025-05-01"], []]]))
    write.writerow([*map(rng.choice([str.lower, str.upper]), ["code", "amount", "day", "at", "note"]), *spare])
    for code, value, at, note in rows:
        moment = at.strftime(f"{day_format.replace('%Y%m%d', DAYS[0])} {moment_format}")
        write.writerow([code, amount(value), at.strftime(day_format), moment, note, *spare])
        write.writerows([[]] * (rng.random() < 0.1))
    write.writerows(rng.choice([[], [["Total", amount(sum(row[1] for row in rows)), "", "", ""]]]))
    (tmp_path / "in.csv").write_text(text.getvalue(), encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="")

    assert typed_rows(tmp_path / "in.csv", CONTRACT) == [(code, n, at.date(), at, note) for code, n, at, note in rows]


@pytest.mark.parametrize(
    ("kind", "sql_type"), [("integer", "BIGINT"), ("decimal", "DECIMAL(15,3)"), ("decimal", "DECIMAL(38,20)")]
)
def test_no_number_is_ever_rounded(kind, sql_type):
    rng = random.Random(1)

    def digits():
        return "".join(rng.choices("000159", k=rng.choice([1, 1, 2, 4, 18, 40])))

    texts = [rng.choice(["", "-"]) + digits() + rng.choice(["", f".{digits()}"]) for _ in range(3000)]
    texts = [text + rng.choice(["", f"e{rng.randint(-45, 45)}", f"E{rng.randint(-4, 4)}"]) for text in texts]
    query = f"SELECT x, ({plain_sql(kind, sql_type, 'x')})::VARCHAR FROM unnest([{literals(texts)}]) t(x)"
    read = [(text, value) for text, value in connect().execute(query).fetchall() if value is not None]
    assert len(read) > 300
    assert [(text, value) for text, value in read if Fraction(text) != Fraction(value)] == []


@pytest.mark.parametrize(
    "rules",
    [
        "type: integer",
        "type: decimal",
        "type: float",
        "type: boolean",
        "type: date",
        "type: timestamp",
        "format: DD/MM/YYYY",
    ],
)
@pytest.mark.parametrize(
    "usual", ["5", "(1.250,5 €)", "25/04/2025 7:40 PM", "45750", "Apr 3 2025 07:40+02", "1743638400"]
)
def test_no_value_makes_the_sql_raise(rules, usual):
    rng = random.Random(2)
    pieces = [*"0123456789-+.,/: eTZ$()\0'", "99999999999999999999", "2025-04-03", "31/02/", "Apr", " PM", "99:99", "٣"]
    noise = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(200)]
    read = read_cells([usual] * 200 + noise, rules, "read: {day_first: true}")
    assert all(text is not None for text, value in zip(read.texts, read.values, strict=True) if value is not None)


@pytest.mark.parametrize("seed", range(40))
def test_duckdb_and_the_careful_reader_agree(tmp_path, seed):
    """Only UTF-8 goes to DuckDB's reader, so naming another encoding for ASCII text takes the other way."""
    rng = random.Random(seed)
    usual = rng.choice(["\n", "\r\n", "\r"])
    cells = ["1", "x", "", '"a,b"', '"a""b"', '"a\nb"', '5"', "#", "\\", '""'] * 8 + ['"', '"x"y', ' "x"', '"x" ']
    lines = [*rng.choices(["Title", "", "Title,,", '"A, title"'], k=rng.randint(0, 3)), "a,b,c"]
    lines += [",".join(rng.choices(cells, k=rng.choice([3] * 20 + [0, 2, 4]))) for _ in range(rng.randint(0, 5))]
    lines.insert(lines.index("a,b,c") + 1, ("1,2,3" + usual) * rng.choice([0, 12]))
    ends = [usual] * 15 + ["\n", "\r\n", "\r"]
    (tmp_path / "in.csv").write_text("".join(line + rng.choice(ends) for line in lines), newline="")
    quick, careful = (opened(tmp_path / "in.csv", read, ["a", "b"])[1] for read in ("", "encoding: cp1252"))
    assert quick == careful
