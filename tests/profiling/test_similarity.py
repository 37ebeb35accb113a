import pytest

from core.profiling.placeholders import is_default, is_marker, is_placeholder, is_sentinel
from core.profiling.scale import moved_left, places_slipped
from core.profiling.similarity import abbreviates, fold, is_typo_of


@pytest.mark.parametrize(
    ("one", "other"), [("In-Store", "in store"), ("Café", "CAFE"), ("U.S.A.", "usa"), ("ADAIR ***", "Adair")]
)
def test_spellings_of_one_value_fold_alike(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(("one", "other"), [("A+", "A-"), ("1.5", "15"), ("C", "C#"), (".", "*"), ("й", "и")])
def test_signs_keep_values_apart(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize(
    ("text", "usual"),
    [("Bostn", "Boston"), ("bleu", "blue"), ("New Yrok", "New York"), ("NewYork", "New York"), ("yse", "yes"),
     ("Masachusets", "Massachusetts"), ("hexrt xttxck in hospital", "heart attack in hospital")],
)  # fmt: skip
def test_a_slip_is_a_typo(text, usual):
    assert is_typo_of(text, usual)


@pytest.mark.parametrize(
    ("text", "usual"),
    [("Iceland", "Ireland"), ("atypical", "typical"), ("unconfirmed", "confirmed"), ("A-", "A+"), ("AUD", "USD"),
     ("Maria", "Mario"), ("Grade B", "Grade A"), ("Plan B", "Plan"), ("size 8", "size 6"), ("XXL", "XL"),
     ("TX0043", "TX0042"), ("none", "nine"), ("Gambia", "Zambia"), ("Boston", "Boston"), ("Denver", "Boston"),
     ("bgr", "gbr")],
)  # fmt: skip
def test_a_value_of_its_own_is_no_typo(text, usual):
    assert not is_typo_of(text, usual)


def test_a_column_can_vouch_for_a_word():
    assert is_typo_of("Zorb Road", "Zorba Road")
    assert not is_typo_of("Zorb Road", "Zorba Road", known={"zorb"})


def test_abbreviations():
    assert abbreviates("United Kingdom", "UK")
    assert not abbreviates("web", "mobile")


def test_placeholders_come_in_three_strengths():
    texts = ["(null)", "--", "Unknown", "test", "Boston"]
    assert [sum(test(text) for test in (is_marker, is_placeholder, is_default)) for text in texts] == [3, 3, 2, 1, 0]
    assert [is_sentinel(text) for text in ("-999", "1753-01-01 00:00:00", "99", "-12")] == [True, True, False, False]


def test_a_slipped_decimal_point():
    assert (places_slipped(475, 4.6), places_slipped(475, 4.6, exactly=True), places_slipped(0.46, 4.6)) == (2, 0, -1)
    assert (places_slipped(-475, 4.75), places_slipped(3, 0), moved_left(0.57, -2)) == (0, 0, 57)
