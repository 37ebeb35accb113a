import gzip

import pytest

from core.contract import parse_contract
from core.errors import ContractError, SourceError
from core.sources import MALFORMED
from core.sources.limits import MAX_CELL, MAX_COLUMNS
from tests.sources.reading import opened, typed_rows

CLEAN = "id,name,amount\n1,Ann,5.5\n2,Bo,7\n"
ROWS = [("1", "Ann", "5.5"), ("2", "Bo", "7")]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="in.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("expected", [(), ("amount",)])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        *(CLEAN.replace(",", sign) for sign in ";\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", ",,,\r\n", "\n\n", "\n,,\n", "\n \n")),
        "\ufeff" + CLEAN,
        "sep=:\n" + CLEAN.replace(",", ":"),
        "\n\n" + CLEAN,
        "Sales\n" + CLEAN,
        "Sales,,\n,,\nExported:,2025-04-03,\n" + CLEAN,
        "Sales, April 2025\n" + CLEAN,
        '"Sales\nfor April"\n\n' + CLEAN,
        "Sales, April\n\n" + CLEAN.replace(",", ";"),
        CLEAN + "Total,,12.5\n",
        CLEAN + "\n,Grand total:,12.5\n(2 rows)\n",
        "Sales\r\n" + CLEAN,
        "Sales\n\n" + CLEAN.replace("\n", "\r\n"),
        "id,name,amount\r\n1,Ann,5.5\n2,Bo,7\r",
        "id,name,amount\n1,Ann,5.5,\n2,Bo,7,\n",
        "id,name,amount,\n1,Ann,5.5\n2,Bo,7\n",
        ",id,name,amount\n,1,Ann,5.5\n,2,Bo,7\n",
        '"id", "name", "amount"\n"1", "Ann", "5.5"\n"2", "Bo", "7"\n',
        "id,name,amount\n1,Ann,5.5\n\ufeffid,name,amount\n2,Bo,7\n",
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_saved_forms_read_as_the_clean_file(saved, content, expected):
    source, rows = opened(saved(content), expected=expected)
    assert (list(source.columns), rows) == (["id", "name", "amount"], ROWS)


def test_the_notes_say_how_it_was_read(saved):
    assert opened(saved("Sales\nname;sum\nAnn;1,5\nBo;2\nTotal;3,5\n"))[0].notes == (
        "Split fields at each semicolon.",
        "Skipped 1 line above the header, starting: Sales",
        "Set aside 1 row of totals, starting: Total | 3,5",
    )


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("a,b\n", ["a", "b"], []),
        ("a", ["a"], []),
        (
            "firm,sales\nShell,50\nBP,70\nTotal,60\n",
            ["firm", "sales"],
            [("Shell", "50"), ("BP", "70"), ("Total", "60")],
        ),
        ("k,n\na,1\nb,2\nc,4\n,7\n", ["k", "n"], [("a", "1"), ("b", "2"), ("c", "4")]),
        ("k,n\na,1\nb,2\nc,4\n,8\n", ["k", "n"], [("a", "1"), ("b", "2"), ("c", "4"), (None, "8")]),
        ("tag\nok\nred;blue\n", ["tag"], [("ok",), ("red;blue",)]),
        ("amount\n1,5\n\n2,5\n", ["amount"], [("1,5",), ("2,5",)]),
        ("name\nLee, Ann\nRay, Bo\n", ["name"], [("Lee, Ann",), ("Ray, Bo",)]),
        ('a\n1\n""\n', ["a"], [("1",), (None,)]),
        ("a;b\n1,5;2,5\n", ["a", "b"], [("1,5", "2,5")]),
        ("a,b\nx;y;z,1\n", ["a", "b"], [("x;y;z", "1")]),
        (",n\n0,5\n", ["column_1", "n"], [("0", "5")]),
        ("town,2024,2025\nAyr,1,2\n", ["town", "2024", "2025"], [("Ayr", "1", "2")]),
        ("a,A,a_2,_winnow_row,rowid\n1,2,3,4,5\n", ["a", "A_3", "a_2", "winnow_row", "rowid"], [tuple("12345")]),
        ('a,b\n"x\r\n""y""", 007 \n', ["a", "b"], [('x\r\n"y"', " 007 ")]),
        ('a,b\n"Big" Joe,5" pipe\n"a \\"b\\", c",2\n', ["a", "b"], [('"Big" Joe', '5" pipe'), ('a "b", c', "2")]),
        ("a,b\n#1,x\n", ["a", "b"], [("#1", "x")]),
    ],
)
def test_tables_that_resemble_something_else(saved, content, columns, rows):
    source, found = opened(saved(content))
    assert (list(source.columns), found) == (columns, rows)


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("3,4,5,6", ("3", "4", "5")),
        ("3", ("3", None, None)),
        ('3,4,"5', ("3", "4", '"5')),
        ("3,1,250,", ("3", "1", "250")),
    ],
)
def test_a_malformed_row_is_kept_whole_and_costs_no_other(saved, line, cells):
    source, rows = opened(saved(f'a,b,c\n1,2,\n{line}\n7,8,"x"\n'))
    assert (source.extras, rows) == ((MALFORMED,), [("1", "2", None, None), (*cells, line), ("7", "8", "x", None)])


def test_settings(saved):
    path = saved("x~y\n\n1~2\né~4\n".encode("utf-16"))
    source, rows = opened(path, "delimiter: '~', header_row: 3, encoding: utf-16")
    assert (list(source.columns), rows) == (["1", "2"], [("é", "4")])


@pytest.mark.parametrize("setting", ["delimiter: ab", "encoding: klingon", "encoding: hex"])
def test_bad_settings(setting):
    with pytest.raises(ContractError, match=setting.split()[1]):
        parse_contract(f"read: {{{setting}}}")


LONG = ("a,b\n" + "".join(f"{n},x\n" for n in range(9000))).encode()
REFUSALS = {
    "in.csv is empty": b"",
    "is empty": b"\n ,, \n",
    r"line 9,002 .*encoding": LONG + b"1,caf\xe9\n",
    "utf-16": CLEAN.encode("utf-16"),
    "truncated or damaged gzip": gzip.compress(LONG)[:-20],
    "PDF": b"%PDF-1.7\n",
    "web page": b"<!DOCTYPE html>\n<html>",
    "binary": bytes(500),
    "no header.*header_row": b"1,Ann,5.5\n2,Bo,7\n",
    "5,000": ",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)),
    "line 2 .*2,000,000": "a,b\n1," + "x" * (MAX_CELL + 1),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_the_cause(saved, cause):
    with pytest.raises(SourceError, match=cause):
        opened(saved(REFUSALS[cause]))


def test_the_largest_cell_and_a_wide_table_are_read(saved):
    assert opened(saved("a,b\n1," + "é" * MAX_CELL))[1] == [("1", "é" * MAX_CELL)]
    wide = ",".join(f"c{n}" for n in range(2000)) + "\n" + ",".join(["1"] * 2000)
    assert opened(saved(wide))[1] == [("1",) * 2000]


def test_a_lone_point_between_semicolons_is_a_doubt(saved):
    with pytest.raises(SourceError, match=r"'1\.250' in row 1 .*decimal"):
        typed_rows(saved("day;n\n03.04.2025;1.250\n"), "columns: {n: {min: 0}}")
    assert typed_rows(saved("n;m\n1.250;2,5\n"), "columns: {n: {min: 0}}") == [(1250, 2.5)]
    assert typed_rows(saved("n;m\n1.250;2.5\n"), "columns: {n: {min: 0}}") == [(1.25, 2.5)]
