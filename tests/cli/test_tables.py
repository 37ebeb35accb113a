import random

from rich.cells import cell_len

from core.cli import tables


def test_a_table_fits_its_width_and_loses_no_character(capsys, monkeypatch):
    rng = random.Random(0)
    for width in range(30, 170, 7):
        monkeypatch.setattr(tables, "PIPED_WIDTH", width)
        texts = ["".join(rng.choices(letters, k=rng.randrange(200))) for letters in ("ab ", "cd", "漢字 ")]
        tables.print_table(("W", "X", "Y", "Z"), [(1234, *texts)])
        heading, rule, *lines = capsys.readouterr().out.splitlines()
        assert max(map(cell_len, [heading, *lines])) <= len(rule) <= width
        for letters, text in zip(("1234,", "ab", "cd", "漢字"), ("1,234", *texts), strict=True):
            assert [one for one in "".join(lines) if one in letters] == list(text.replace(" ", ""))


def test_short_columns_stay_whole_and_numbers_stand_to_the_right(capsys, monkeypatch):
    monkeypatch.setattr(tables, "PIPED_WIDTH", 40)
    tables.print_table(("Time", "Rows", "Why"), [("2025-03-04 10:30", 7, "far more rows than usual")])
    assert capsys.readouterr().out.splitlines()[2:] == [
        "2025-03-04 10:30      7   far more rows",
        " " * 26 + "than usual",
    ]
