import pytest

from core.errors import ContractError, SourceError
from tests.sources.reading import read_cells, read_query

WRITTEN = [
    ["2025-04-03", " 2025-4-25 "],
    ["2025/04/03", "2025/4/25"],
    ["03/04/2025", "25/04/2025"],
    ["4/3/25", "4/25/25"],
    ["03.04.2025", "25. 4. 2025"],
    ["03-04-2025", "25-04-2025"],
    ["3 Apr 2025", "25-APR-25"],
    ["03APR2025", "25th April, 2025"],
    ["Thursday, April 3rd, 2025", "Apr. 25 2025"],
]
COUNTED = [["45750", "45772.0"], ["20250403", "20250425"], ["1743638400000", "1745539200"]]


@pytest.mark.parametrize("cells", [*WRITTEN, *COUNTED, ["2025-04-03 00:00:00", "2025-04-25T00:00:00.000Z"]])
def test_declared_dates(cells):
    assert read_cells(cells, "type: date").values == ["2025-04-03", "2025-04-25"]


@pytest.mark.parametrize("cells", WRITTEN)
def test_inferred_dates(cells):
    assert read_cells(cells).values == ["2025-04-03", "2025-04-25"]


@pytest.mark.parametrize(
    ("cell", "right"),
    [
        ("2025-05-09T07:40", "2025-05-09 07:40:00"),
        ("2025-05-09 07:40:01,25", "2025-05-09 07:40:01.25"),
        ("5/19/2025 12:05 AM", "2025-05-19 00:05:00"),
        ("May 9, 2025 at 7:40:10\u202fp.m.", "2025-05-09 19:40:10"),
        ("45786.3194444444", "2025-05-09 07:40:00"),
        ("2025-05-09T07:40Z", "2025-05-09 09:40:00+02"),
        ("2025-01-09 07:40:00 -0530", "2025-01-09 14:10:00+01"),
        ("Fri, 09 May 2025 07:40:00 GMT", "2025-05-09 09:40:00+02"),
        ("2025-05-09 07:40:00+99", None),
        ("2025-05-09 25:00", None),
        ("2025-05-09 07:40:00.123456789", "2025-05-09 07:40:00.123456789"),
        ("May 9, 2025 07:40:00,1234567 GMT", "2025-05-09 09:40:00.1234567+02"),
        ("2025-05-09 07:40:00.1234567891", None),
        ("2025-02-30", None),
        ("0000-01-01", None),
        ("infinity", None),
    ],
)
def test_timestamps(cell, right):
    assert read_cells([cell], "type: timestamp", "timezone: Europe/Paris").values == [right]


def test_offsets_tell_the_repeated_hour_apart_and_a_time_without_one_is_local():
    cells = ["2025-10-26T00:30Z", "2025-10-26T01:30Z", "2025-10-26 12:00"]
    assert read_cells(cells, contract="timezone: Europe/Paris").values == [
        "2025-10-26 02:30:00+02",
        "2025-10-26 02:30:00+01",
        "2025-10-26 12:00:00+01",
    ]


@pytest.mark.parametrize(
    "cells", [["03/04/2025", "05/06/2025"], ["03/04/2025", "25/04/2025", "04/26/2025"], ["25/04/03", "25/04/04"]]
)
def test_a_true_doubt_is_refused_when_declared_and_text_otherwise(cells):
    with pytest.raises(SourceError, match=rf"'{cells[0]}' in row 1 .*day_first"):
        read_cells(cells, "type: date")
    assert read_cells(cells).values == cells


def test_the_order_is_remembered_through_a_day_with_no_values_and_one_odd_value():
    first = read_cells(["04/25/2025"]).column
    empty = read_cells([None], remembered=[first]).column
    assert read_cells(["05/01/2025", "25/05/2025"], "type: date", remembered=[empty]).values == ["2025-05-01", None]


def test_the_order_comes_from_the_setting_or_a_neighbour():
    assert read_cells(["03/04/2025"], contract="read: {day_first: false}").values == ["2025-03-04"]
    assert read_query("SELECT '03/04/2025' AS x, '25/04/2025' AS y").values == ["2025-04-03"]


def test_odd_dates_are_repaired_only_with_one_reading():
    read = read_cells(["25/04/2025", "3 Apr 2025", "03/04/2025", "2025-04-03 10:00", *["2025-04-01"] * 5], "type: date")
    assert (read.values[:4], read.repairs[:4]) == ([None] * 4, ["2025-04-25", "2025-04-03", None, None])


def test_a_stated_format_is_strict():
    read = read_cells(["2025-06-02", "2025-6-3", "25/06/2025", "06/03/2025", "NA"], "format: YYYY-MM-DD")
    assert read.off == [False, True, True, True, False]
    assert read.values == ["2025-06-02", "2025-06-03", "2025-06-25", None, None]


@pytest.mark.parametrize(
    ("written", "cell", "right"),
    [
        ("MM/DD/YYYY", "03/04/2025", "2025-03-04"),
        ("yy/mm/dd", "25/04/03", "2025-04-03"),
        ("YYYY-DD-MM", "2025-03-04", "2025-04-03"),
        ("%d.%m.%Y %H:%M", "03.04.2025 17:05", "2025-04-03 17:05:00"),
        ("YYYY-MM-DD HH:MM:SS", "2025-04-03 17:05:09", "2025-04-03 17:05:09"),
        ("D MMM YYYY h:mm A", "3 Apr 2025 5:05 PM", "2025-04-03 17:05:00"),
        ("YYYY-MM-DDTHH:mm:ss.SSSZ", "2025-04-03T17:05:09.120+02:00", "2025-04-03 15:05:09.12+00"),
        ("YYYY-MM-DDTHH:mm:ssZ", "2025-04-03T17:05:09Z", "2025-04-03 17:05:09+00"),
    ],
)
def test_formats(written, cell, right):
    read = read_cells([cell], f"format: '{written}'")
    assert (read.values, read.off) == ([right], [False])


@pytest.mark.parametrize("written", ["ISO", "YYY-MM-DD", "DD/MM", "YYYY-MM-MM", "%Q"])
def test_an_invalid_format_is_refused(written):
    with pytest.raises(ContractError, match="not a date format"):
        read_cells(["2025-04-03"], f"format: '{written}'")


@pytest.mark.parametrize(
    ("odd", "repair"),
    [
        ("August 21st, 2025 7:40 PM", "2025-08-21 19:40"),
        ("Sun, 03 Aug 2025 07:40:00 GMT", "2025-08-03 07:40:00Z"),
        ("2025-04-03T07:40:00.1234567891", "2025-04-03 07:40:00.123456"),
        ("20250403", "2025-04-03"),
        ("31/02/25", None),
        ("25/04/2025 25:00", None),
        ("soon", None),
    ],
)
def test_odd_timestamps(odd, repair):
    assert read_cells([odd, *["2025-04-01 10:00"] * 3], "type: timestamp").repairs[0] == repair


def test_nanoseconds_give_way_to_a_commoner_stand_in_for_never():
    read = read_cells(["2025-04-03 07:40:00.1234567", *["9999-12-31 00:00:00"] * 2], "type: timestamp")
    assert (read.values[1], read.repairs[0]) == ("9999-12-31 00:00:00", "2025-04-03 07:40:00.123456")


def test_a_time_that_the_clocks_skipped_is_unread_and_has_no_repair():
    read = read_cells(["2025-03-30 02:30", "2025-03-30 03:30"], "type: timestamp", "timezone: Europe/Berlin")
    assert (read.values, read.repairs[0]) == ([None, "2025-03-30 03:30:00"], None)
