"""Changes to a contract's YAML."""

import random

import pytest

from core.contract import parse_contract
from core.contract.editing import Append, Remove, Set, edited
from core.errors import ContractError

ROLE = Set(("columns", "A b", "role"), "measure", "why")
MUTE = Append(("monitors",), [{"column": "a", "mute": True}], "why")
ALLOWED = Append(("columns", "a", "allowed"), ["y"])
REQUIRED = Remove(("columns", "a", "required"))
THRESHOLD = Set(("outliers", 0, "threshold"), "4.5")


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (
            "columns:\n a:\n  allowed:\n   - x # one\n\n # b\n b:",
            ALLOWED,
            "columns:\n a:\n  allowed:\n   - x # one\n   - y\n\n # b\n b:",
        ),
        ("columns:\r\n a:\r\n  allowed:\r\n  - é\r\n", ALLOWED, "columns:\r\n a:\r\n  allowed:\r\n  - é\r\n  - y\r\n"),
        ("columns: {a: {allowed: x}}", ALLOWED, "columns: {a: {allowed: [x, y]}}"),
        ("columns: {a: {allowed: [x, ]}}", ALLOWED, "columns: {a: {allowed: [x, y, ]}}"),
        ("columns:\n a:\n  required: true\n # b\n b:\n", REQUIRED, "columns:\n a:\n # b\n b:\n"),
        ("columns: {a: {min: 1, required: true}}", REQUIRED, "columns: {a: {min: 1}}"),
        ("rules:\n  - name: n\n    sql: >\n      a > 1\n\n# end\n", Remove(("rules", 0)), "rules:\n\n# end\n"),
        (
            "outliers:\n- column: a\n  method: mad # m\n",
            THRESHOLD,
            "outliers:\n- column: a\n  method: mad # m\n  threshold: 4.5\n",
        ),
        ("outliers: [{column: a, method: mad}]", THRESHOLD, "outliers: [{column: a, method: mad, threshold: 4.5}]"),
        ("", ROLE, "columns:\n  A b:\n    role: measure  # why\n"),
        ("{}\n", MUTE, "monitors:\n  - {column: a, mute: true}  # why\n"),
        ("# mine\n", Set(("min_rows",), 3), "# mine\nmin_rows: 3\n"),
        ("monitors:  # none\n# end\n", MUTE, "monitors:  # none\n  - {column: a, mute: true}  # why\n# end\n"),
        ("monitors: []\n", MUTE, "monitors: [{column: a, mute: true}]  # why\n"),
        ("columns:\n  a_b:\n  c:\n", ROLE, "columns:\n  a_b:\n    role: measure  # why\n  c:\n"),
        ("columns:\n  c:\n\n# end\n", Set(("hold",), "all"), "columns:\n  c:\nhold: all\n\n# end\n"),
        ("columns:\n  a_b:   {}\n", ROLE, "columns:\n  a_b:   {role: measure}  # why\n"),
        ("columns: {c: }", ROLE, "columns: {c:, A b: {role: measure} }  # why"),
        ("key:\n- a\n- b\nhold:\n", Set(("key",), ["c"]), "key: [c]\nhold:\n"),
        ("hold:  # unsure\n", Set(("hold",), "all"), "hold: all  # unsure\n"),
        ("rules:\n- name: n\n  sql: a\n", Remove(("rules", 0, "name")), "rules:\n- sql: a\n"),
        ("hold: all", REQUIRED, "hold: all"),
        (
            "columns:\n c: &x {min: 1}\n a_b: *x\n",
            ROLE,
            "columns:\n c: &x {min: 1}\n a_b: {min: 1, role: measure}  # why\n",
        ),
        ("columns:\n c: &x {}\n d: *x\n", Set(("hold",), "all"), "columns:\n c: &x {}\n d: *x\nhold: all\n"),
    ],
)
def test_an_edit_keeps_the_layout_and_changes_nothing_else(before, change, after):
    assert edited(parse_contract(before), change).text == after


def test_an_edit_that_an_anchor_would_spread_is_refused():
    with pytest.raises(ContractError, match=r"columns\.a\.allowed .* anchor"):
        edited(parse_contract("columns: {a: &same {allowed: [x]}, b: *same}"), ALLOWED)


def test_only_the_result_of_several_changes_must_be_valid():
    upsert = Set(("load",), "upsert")
    assert edited(parse_contract(""), upsert, Set(("key",), ["id"])).text == "load: upsert\nkey: [id]\n"
    with pytest.raises(ContractError, match="needs a key"):
        edited(parse_contract(""), upsert)


@pytest.mark.parametrize("before", ["", "columns: {z: {}}", "columns:\r\n  z:\r\n"])
def test_any_text_stays_text_as_a_name_a_value_and_a_comment(before):
    pieces = [
        *"\n\r\t#:,[]{}&*!|>'\"%@`?\\- \x00\x85\u2028\ufeff\U0001f600é",
        "null",
        "~",
        "<<",
        "hold: none",
        "x" * 150,
    ]
    rng = random.Random(1)
    for text in [*pieces, *("".join(rng.choices(pieces, k=4)) for _ in range(30))]:
        contract = edited(parse_contract(before), Set(("columns", text, "why"), text, comment=text))
        assert (contract.columns[text].why, contract.model_fields_set) == (text, {"columns"})
