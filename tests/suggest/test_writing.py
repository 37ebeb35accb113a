"""A suggested contract reads back to the same meaning."""

from decimal import Decimal

from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.contract import ReadSettings, clean_text, parse_contract
from core.suggest import Suggestion, contract_text

TEXTS = st.text(
    st.sampled_from("'\"#:,[]{}&*!|>%@`-?~\\ \n\r\t\x85\u2028\ufeff\x00aé0.") | st.characters(codec="utf-8"), min_size=1
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(column=TEXTS, values=st.lists(TEXTS, min_size=1, max_size=3), evidence=TEXTS)
@example(column="null", values=["null", "~", "NO", "007", "-", "1-"], evidence="\nmin_rows: 5")
@example(column="x" * 2000, values=["a: b"], evidence="\u2028min_rows: 5")
def test_any_name_value_or_evidence_survives(column, values, evidence):
    suggestions = [
        Suggestion(None, "key", [column], evidence),
        Suggestion(column, "allowed", values, evidence, 2),
        Suggestion(column, "why", values[0], evidence),
    ]
    contract = parse_contract(contract_text("sales", suggestions))
    assert contract.model_dump(exclude_defaults=True) == {
        "dataset": "sales",
        "key": (column,),
        "columns": {column: {"allowed": tuple(dict.fromkeys(map(clean_text, values))), "why": values[0]}},
    }


def test_numbers_switches_and_read_settings_survive():
    read = ReadSettings(delimiter="\t", decimal=",", day_first=False, header_row=3, missing=("-", "null"))
    rules = {"min": -1e-7, "max": 2e21, "required": True, "unique": False}
    contract = parse_contract(contract_text(None, [Suggestion("a", *rule, "") for rule in rules.items()], read))
    column = contract.columns["a"]
    assert (Decimal(column.min), Decimal(column.max)) == (Decimal("-1e-7"), Decimal("2e21"))
    assert (column.required, column.unique, contract.read) == (True, False, read)


def test_each_rule_has_its_evidence_beside_it():
    *_, line = contract_text(None, [Suggestion("amount", "min", 0, "Hardly ever negative.", 2)]).splitlines()
    assert line.split() == ["min:", "0", "#", "Hardly", "ever", "negative.", "Flags", "2", "rows."]


def test_no_suggestions_make_an_empty_contract():
    assert parse_contract(contract_text(None, [])).columns == {}
