import random

import pytest
import xlsxwriter

from tests.sources.reading import opened

HEADER = "region,item,amount\n"
NORTH, SOUTH = "North,tea,10.5\nNorth,jam,20\n", "South,tea,-3\nSouth,oil,8\n"


@pytest.mark.parametrize(
    ("north", "south", "last"),
    [
        ("North Total,,30.5\n", "South Total,,5\n", "Grand Total,,35.5\n"),
        ("North Total,,30.5\n\n", "South Total,,5\n\n", ""),
        (",Subtotal,30.5\n", ",Subtotal,5\n", ",Total,35.5\n(4 rows)\n"),
        ("Total for North:,,$30.50\n", "Total for South:,,$5.00\n", ""),
        ("North Ergebnis,,30.5\n", "South Ergebnis,,5\n", "Gesamtergebnis,,35.5\n"),
        ("North Total,,3.05E+01\n", "South Total,,5E+00\n", "Grand Total,,3.55E+01\n"),
        ("North Total,,30.51\n", "South Total,,5\n", ""),
    ],
)
def test_a_table_with_subtotals_reads_as_the_clean_one(write, north, south, last):
    source, rows = opened(write("in.csv", HEADER + NORTH + north + SOUTH + south + last))
    assert rows == opened(write("clean.csv", HEADER + NORTH + SOUTH))[1]
    assert source.notes[0].startswith(f"Set aside {3 if last else 2} rows of subtotals and totals, starting: ")


@pytest.mark.parametrize(
    "rows",
    [
        NORTH + "Total,fuel,30.5\n" + SOUTH + "Total,fuel,5\n",  # they add up, but are as full as any row
        NORTH + "Total Gym,,12\n" + SOUTH + "Total Gym,,5\n",  # one does not add up
        NORTH + "Totalia,,30.5\n" + SOUTH + "Totalia,,5\n",
        "North,tea,0\nTotal Gym,,0\nSouth,tea,0\nTotal Gym,,0\n",
        "Total Gym,,1\nTotal Gym,,1\n",
        "North,tea,1\nTotal Gym,,1\n" * 2 + SOUTH * 5 + "Total Gym,,1\n",  # by chance, and only at the top
    ],
)
def test_rows_that_only_resemble_subtotals_stay(write, rows):
    source, found = opened(write("in.csv", HEADER + rows))
    assert (len(found), source.notes) == (rows.count("\n"), ())


@pytest.mark.parametrize("seed", range(5))
def test_nested_subtotals_over_rows_with_faults_in_a_sheet_and_a_text_file(seed, write, tmp_path):
    rng, clean, lines = random.Random(seed), [], []

    def close(label, start):
        lines.append([*label, "", round(sum(row[-1] or 0 for row in clean[start:]), 2)])

    for region in ("North", "South", "West"):
        region_start = len(clean)
        for shop in range(rng.randint(1, 4)):
            shop_start = len(clean)
            for _ in range(rng.randint(3, 30)):
                amount = "" if rng.random() < 0.05 else round(rng.uniform(-50, 900), 2)
                clean.append(
                    [
                        region * (rng.random() > 0.05),
                        f"shop {shop}",
                        rng.choice(["tea", "jam", "Total Care"] * 9 + [""]),
                        amount,
                    ]
                )
                lines.append(clean[-1])
            close(["", f"shop {shop} Total"], shop_start)
        close([f"{region} Total", ""], region_start)
    close(["Grand Total", ""], 0)

    def sheet(rows):
        with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
            page = book.add_worksheet()
            for place, row in enumerate([["region", "shop", "item", "amount"], *rows]):
                page.write_row(place, 0, row)
        return path

    def text(rows):
        body = "".join(";".join(map(str, row)).replace(".", ",") + "\n" for row in rows)
        return write("in.csv", "region;shop;item;amount\n" + body)

    for saved in (sheet, text):
        assert opened(saved(lines))[1] == opened(saved(clean))[1]
