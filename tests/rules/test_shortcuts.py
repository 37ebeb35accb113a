"""What makes large tables quick changes no verdict."""

import random
import re
import unicodedata

import pandas as pd
import pytest

from core.detectors.rules import evaluating, pattern
from core.detectors.rules.unique import Unique

PATTERNS = [r"[^@ ]+@[a-z]+", r"\+?\d+", r"(?i)é.*|a", r".{3}", r"[a ]+", r"a\Q.\E?", r"(?s).*"]
PIECES = ["a", "a", "b", "1", "@", " ", "+", "é", "e\u0301", "\u00a0", "\n", "."]


def clean(text):
    return unicodedata.normalize("NFC", text.strip())


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("seed", range(len(PATTERNS)))
def test_screens_find_the_rows_that_plain_python_does(workspace, tmp_path, monkeypatch, seed, large):
    if large:
        monkeypatch.setattr(evaluating, "MANY_ROWS", 0)
        monkeypatch.setattr(pattern, "REMEMBERED_FROM", 0)
    rng = random.Random(seed)
    values = ["".join(rng.choices(PIECES, k=rng.randrange(5))) for _ in range(200)]
    texts = rng.choices(values[:30], k=3000) + values
    pd.DataFrame({"t": texts, "u": texts[::-1]}).to_parquet(tmp_path / "in.parquet")
    rules = {"t": {"required": True, "pattern": PATTERNS[seed]}, "u": {"required": True, "allowed": ["a", "é"]}}
    rules["u"]["unique"] = True
    report = workspace.check(tmp_path / "in.parquet", {"columns": rules})
    matches, filled = re.compile(PATTERNS[seed].replace(r"\Q.\E", r"\.")).fullmatch, [*filter(None, map(clean, texts))]
    expected = {
        ("required", "t"): len(texts) - len(filled),
        ("pattern", "t"): sum(not matches(text) for text in filled),
        ("required", "u"): len(texts) - len(filled),
        ("allowed", "u"): sum(text not in ("a", "é") for text in filled),
        ("unique", "u"): len(filled) - len(set(filled)),
    }
    found = {(one.rule, one.column): one.anomalous_record_count for one in report.failures}
    assert found == {key: count for key, count in expected.items() if count}


@pytest.mark.parametrize("name", ["in.parquet", "in.csv"])
def test_keys_whose_hashes_collide_are_told_apart_by_their_values(workspace, tmp_path, monkeypatch, name):
    whole = Unique.row_hashes
    monkeypatch.setattr(Unique, "row_hashes", lambda *given, **named: [one % 16 for one in whole(*given, **named)])
    table = pd.DataFrame({"id": [*(f"k{n}" for n in range(500)), None, None, "k7"], "n": 1})
    (table.to_parquet if name.endswith("parquet") else table.to_csv)(tmp_path / name)
    (failure,) = workspace.check(tmp_path / name, {"columns": {"id": {"unique": True}}}).failures
    assert failure.rows == [503]


def test_a_single_missing_key_is_found_by_the_pass_that_hashes_keys(workspace, write):
    columns = {"id": {"required": True, "unique": True}, "n": {"min": 0}}
    report = workspace.check(write("in.csv", "id,n\na,-1\n ,1\nb,1\n"), {"columns": columns})
    assert [(one.rule, one.rows) for one in report.failures] == [("required", [2]), ("min", [1])]


@pytest.mark.parametrize(
    ("late", "rules", "failures"),
    [
        ("1.255", {"max": 1.25}, {"max": [6001]}),
        ("007", {"unique": True}, {"unique": list(range(2, 102))}),
        ("twelve", {"min": 0}, {"type": [6001]}),
    ],
)
def test_a_value_far_below_the_first_rows_has_its_say_in_the_type(workspace, write, late, rules, failures):
    source = write("in.csv", "n,other\n" + "1,x\n" * 6000 + f"{late},x\n")
    assert {one.rule: one.rows for one in workspace.check(source, {"columns": {"n": rules}}).failures} == failures


def test_a_column_with_no_rule_still_shows_how_its_neighbours_are_written(workspace, write):
    source = write("in.csv", "due|paid\n03/04/2025|25/04/2025\n")
    (failure,) = workspace.check(source, {"columns": {"due": {"max": "2025-03-31"}}}).failures
    assert failure.rule == "max"
