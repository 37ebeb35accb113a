import json
from dataclasses import asdict

import pytest

from core.engine.sql import connect, ident, literal, scalar
from core.sources import Column, common_type, plain_sql, typed_sql
from tests.sources.reading import read_cells, read_query, typed_rows


def late(usual, last, rules=""):
    """A column that is too long for its first rows to speak for it."""
    query = f"SELECT if(n < 12000, {literal(usual)}, {literal(last)}) AS x FROM range(12001) t(n)".replace(
        "'NULL'", "NULL"
    )
    return read_query(query, f"columns: {{x: {{{rules}}}}}")


@pytest.mark.parametrize(
    ("usual", "last", "rules", "right"),
    [
        ("3", "4.625", "", ["3.000", "4.625"]),
        ("3", "4.6", "type: integer", ["3", None]),
        ("3.5", "12345678901234567.891", "min: 0", ["3.500", "12345678901234567.891"]),
        ("731", "00731", "", ["731", "00731"]),
        ("536365", "C536379", "", ["536365", "C536379"]),
        ("3", "unknown", "", ["3", None]),
        ("3.5", "1,250.5", "", ["3.5", "1250.5"]),
        ("NULL", "2.5", "", [None, "2.5"]),
        ("03/04/2025", "04/25/2025", "type: date", ["2025-03-04", "2025-04-25"]),
        ("2025-04-03 10:00", "2025-04-03 10:00+02", "", ["2025-04-03 10:00:00+00", "2025-04-03 08:00:00+00"]),
    ],
)
def test_the_last_row_has_its_say(usual, last, rules, right):
    assert late(usual, last, rules).values[-2:] == right


def test_a_column_that_turns_to_words_after_its_first_rows_is_text():
    assert read_query("SELECT if(n < 6000, '1', 'one') AS x FROM range(7000) t(n)").column.kind == "text"


@pytest.mark.parametrize(
    ("days", "kinds"),
    [
        ([["1"], ["2", "3", "x"], ["3.0"], ["2.5"], ["4"]], ["integer", "integer", "integer", "decimal", "decimal"]),
        ([["a"], ["1"]], ["text", "text"]),
        ([[None], ["1"], ["NA"]], ["text", "integer", "integer"]),
        ([["1"], ["x", "y"], ["2"]], ["integer", "text", "integer"]),
        ([["10001"], ["10002", "10003", "00731"], ["10004"]], ["integer", "text", "text"]),
        ([["True"], ["false", "TRUE", "maybe"]], ["boolean", "boolean"]),
    ],
)
def test_kinds_from_day_to_day(days, kinds):
    columns = []
    for cells in days:
        columns.append(read_cells(cells, remembered=columns[-1:]).column)
    assert [column.kind for column in columns] == kinds


def test_what_is_missing():
    cells = ["", " \u00a0", "NA", " n/a", "NULL", "NaN", "-", "5"]
    assert read_cells(cells, contract="read: {missing: '-'}").texts == [*[None] * 7, "5"]
    assert read_cells(cells, "type: text").texts == [None, None, "NA", "n/a", "NULL", "NaN", "-", "5"]
    assert read_query("SELECT -999.0::DOUBLE AS x", "read: {missing: [-999, none]}").values == [None]


def test_text_is_trimmed_and_composed():
    assert read_cells(["\te\u0301 \n", "a\nb\u3000", "x\r"]).values == ["é", "a\nb", "x"]


@pytest.mark.parametrize(
    ("cells", "rules", "values", "texts"),
    [
        ("['4', '4.6', 'nan', 'inf']::DOUBLE[]", "type: integer", ["4", None, None, None], ["4", "4.6", None, "inf"]),
        ("['0.1', 'nan', '-inf']::DOUBLE[]", "", ["0.1", None, None], ["0.1", None, "-inf"]),
        ("[0.1]::DOUBLE[]", "min: 0", ["0.1"], ["0.1"]),
        ("[1.250, 3.000]", "type: integer", [None, "3"], ["1.250", "3.000"]),
        ("[731]::DOUBLE[]", "type: text", ["731"], ["731"]),
        ("[1, 0, 2]", "type: boolean", ["true", "false", None], ["1", "0", "2"]),
        ("[20250403]", "type: date", ["2025-04-03"], ["20250403"]),
        ("[DATE '2025-04-03']", "type: timestamp", ["2025-04-03 00:00:00"], ["2025-04-03"]),
        ("[TIMESTAMP '2025-04-03 10:00:00']", "type: date", [None], ["2025-04-03 10:00:00"]),
        ("[{a: [1, 2]}]", "type: integer", [None], ['{"a":[1,2]}']),
    ],
)
def test_typed_sources_are_checked_exactly(cells, rules, values, texts):
    read = read_query(f"SELECT unnest({cells}) AS x", f"columns: {{x: {{{rules}}}}}")
    assert (read.values, read.texts) == (values, texts)


@pytest.mark.parametrize("value", ["TIME '07:10:00'", "[1, 2]", "{a: ' x'}", r"'\xff'::BLOB", "uuid()", "7::TINYINT"])
def test_other_types_pass_through(value):
    column = read_query(f"SELECT {value} AS x").column
    assert (typed_sql(column), column.sql_type) == ('"x"', column.source_type)


def test_integers_that_pandas_made_floats_stay_integers():
    first = read_query("SELECT 5::BIGINT AS x").column
    assert read_query("SELECT 6::DOUBLE AS x", remembered=[first]).column.sql_type == "BIGINT"


def test_names_follow_the_contract_then_the_past():
    assert read_query('SELECT 1 AS "Order ID "', "key: order_id").column.name == "order_id"
    assert read_query('SELECT 1 AS "X"', remembered=[read_cells(["1"]).column]).column.name == "x"


def test_a_column_is_plain_data():
    column = read_cells(["($1,250.50)", "-"], "type: decimal", "read: {missing: '-'}").column
    assert Column(**json.loads(json.dumps(asdict(column)))) == column


@pytest.mark.parametrize(
    ("kind", "sql_type", "text", "right"),
    [
        ("decimal", "DECIMAL(18,2)", " 1.250", "1.25"),
        ("decimal", "DECIMAL(18,2)", "1.255", None),
        ("decimal", "DECIMAL(4,2)", "100", None),
        ("integer", "TINYINT", "300", None),
        ("integer", "BIGINT", "1_000", None),
        ("float", "DOUBLE", "nan", None),
        ("boolean", "BOOLEAN", "TRUE", "true"),
        ("date", "DATE", "2025-04-03 10:00", None),
        ("timestamp", "TIMESTAMP", "2025-04-03T10:00+02:00", "2025-04-03 08:00:00"),
        ("timestamp", "TIMESTAMP WITH TIME ZONE", "2025-04-03", "2025-04-03 00:00:00+00"),
    ],
)
def test_plain_text(kind, sql_type, text, right):
    assert scalar(connect(), f"SELECT ({plain_sql(kind, sql_type, literal(text))})::VARCHAR") == right


@pytest.mark.parametrize(
    ("types", "right"),
    [
        (["INTEGER", "BIGINT"], "BIGINT"),
        (["DECIMAL(18,2)", "DECIMAL(18,3)"], "DECIMAL(38,3)"),
        (["BIGINT", "DECIMAL(38,30)"], "VARCHAR"),
        (["INTEGER", "FLOAT"], "DOUBLE"),
        (["BIGINT", "DOUBLE"], "VARCHAR"),
        (["DATE", "TIMESTAMP WITH TIME ZONE"], "TIMESTAMPTZ"),
        (["DATE", "BIGINT"], "VARCHAR"),
    ],
)
def test_common_type(types, right):
    assert common_type(types) == right


@pytest.mark.parametrize("name", ["_text", "_plain", "_day", 'it\'s "x"'])
@pytest.mark.parametrize(("cell", "right"), [("2,5", "2.5"), ("25/04/2025", "2025-04-25")])
def test_a_column_may_have_any_name(name, cell, right):
    read = read_query(f"SELECT '{cell}' AS {ident(name)}, 'other' AS _iso")
    assert (read.values, read.repairs) == ([right], [right])


def test_a_wide_table_reads_as_a_narrow_one_does(write):
    usual = ["1.5", "7", "x", "2025-04-03", "1.5", "7", "x", "2025-04-03", "1.5"]
    last = ["2.5", "8", "y", "2025-04-04", " NA", "007", " e\u0301", "2025-02-30", "1" * 15 + ".5"]

    def rows(times):
        lines = [[f"c{n}" for n in range(9 * times)], *[usual * times] * 1000, last * times]
        return typed_rows(write("in.csv", "\n".join(map(",".join, lines))))[-2:]

    assert rows(12) == [row * 12 for row in rows(1)]
