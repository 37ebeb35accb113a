import pytest

from core.errors import SourceError
from core.sources import ABSENT, MALFORMED
from tests.sources.reading import opened


def read(tmp_path, text, name="in.json", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    source, rows = opened(tmp_path / name, **options)
    return [*source.columns, *source.extras], rows


@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 1, "b": "x"}, {"B": "y", "a": 2}]',
        '\ufeff{"a": 1, "b": "x"}\r\n\r\n{"a": 2, "b": "y"}',
        '{\n"a": 1, "b": "x"}\n{\n"a": 2, "b": "y"}',
        '{"count": 2, "errors": [], "result": {"rows": [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]}}',
        '{"a": [1, 2], "b": ["x", "y"]}',
        '{"a": {"0": 1, "1": 2}, "b": {"0": "x", "1": "y"}}',
        '{"columns": ["a", "b"], "data": [[1, "x"], [2, "y"]]}',
        '[["a", "b"], [1, "x"], [2, "y"]]',
    ],
)
def test_layouts(tmp_path, text):
    assert read(tmp_path, text) == (["a", "b"], [("1", "x"), ("2", "y")])


def test_nested_values_flatten_and_numbers_stay_as_written(tmp_path):
    first = '{"n": 12345678901234567890.10, "to": {"town": "Ayr", "at": [1.10, {"k": true}]}, "n": false}'
    assert read(tmp_path, f'[{first}, {{"n": NaN, "to": null, "n": 1e3}}]') == (
        ["n", "to.town", "to.at", "n_2"],
        [("12345678901234567890.10", "Ayr", '[1.10,{"k":true}]', "false"), (None, None, None, "1e3")],
    )


def test_absent_keys_and_unreadable_lines(tmp_path):
    assert read(tmp_path, '{"a": 1\n{"a": 2}\n{"a": null, "b\'s": "x\\ny"}\n7\n', "in.jsonl") == (
        ["a", "b's", MALFORMED, ABSENT],
        [
            (None, None, '{"a": 1', None),
            ("2", None, None, ["b's"]),
            (None, "x\ny", None, None),
            (None, None, "7", None),
        ],
    )


def test_the_contract_chooses_among_arrays_and_names_an_empty_one(tmp_path):
    assert read(tmp_path, '{"x": [{"a": 1}], "y": [{"b": 2}]}', expected=["b"]) == (["b"], [("2",)])
    assert read(tmp_path, "[]", expected=["b"]) == (["b"], [])


def test_records_by_key(tmp_path):
    assert read(tmp_path, '{"A": {"n": 1}, "B": {"n": 2}}') == (["key", "n"], [("A", "1"), ("B", "2")])


REFUSALS = {
    "not valid JSON.*line 3": '\n[{"a": 1},\n{"a": ',
    "not a table": "[1, 2]",
    "records under x and y": '{"x": [{"a": 1}], "y": [{"b": 2}]}',
    "32 levels": '{"a":' * 40 + "1" + "}" * 40,
    "nests": "[" * 100_000,
    "empty": " \n",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals(tmp_path, cause):
    with pytest.raises(SourceError, match=cause):
        read(tmp_path, REFUSALS[cause])
