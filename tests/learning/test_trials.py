"""Which candidates are judged better, on labels alone."""

import random
from dataclasses import replace

import pytest

from core.learning.causes import train_causes
from core.learning.models import Models
from core.learning.precedents import Precedents
from core.learning.relevance import train_relevance
from core.learning.retraining import train_and_try
from tests.learning.cards import alert, case, dip, labels_of, story


def tried(told, current=None):
    return train_and_try(labels_of(told), current or Models(), lambda share, step: None)


def lowered(told, finding, dataset="d"):
    labels, asked = labels_of(told), case(finding, dataset)
    return Precedents(labels).lowers(asked, train_relevance(labels).probability(asked))


@pytest.mark.parametrize("seed", range(3))
def test_two_dozen_labels_spare_false_alarms_and_teach_a_cause(seed):
    _, figures = tried(story(24, seed))
    assert figures.improved == "false alarms and causes"
    assert figures.worth.candidate.spared >= figures.worth.false_alarms / 2
    assert figures.worth.summary.endswith("of 8 false alarms and missed no incident.")
    assert figures.causes.candidate == figures.causes.current + 1


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_labels_are_not_promoted(seed):
    told = list(story(24 + seed, seed))
    answers = [answer for _, *answer in told]
    random.Random(seed).shuffle(answers)
    _, figures = tried([(finding, *answer) for (finding, *_), answer in zip(told, answers, strict=True)])
    assert not figures.improved


def test_with_no_false_alarms_only_the_causes_are_taken():
    models, figures = tried(story(16, false_alarms=False))
    assert figures.improved == "causes"
    assert models.worth.classifier is None
    assert models.causes.name(case(alert("stale_data")))[0] == "resend"
    assert models.causes.name(case(alert("unit_change")))[0] == "unit_change"


@pytest.mark.parametrize("verdict", ["accept", "reject", "keep"])
def test_labels_of_one_class_train_and_promote_nothing(verdict):
    _, figures = tried([(dip(), verdict, None)] * 10)
    assert not figures.improved
    assert figures.worth.false_alarms == (10 if verdict == "reject" else 0)


def test_one_use_of_a_reviewers_own_word_is_enough():
    models, figures = tried(story(12, false_alarms=False))
    assert figures.improved == "causes"
    assert models.causes.name(case(alert("stale_data")))[0] == "resend"


def test_a_word_for_one_card_among_many_of_its_kind_is_not_taken():
    told = [(alert("stale_data"), "accept", "stale_data")] * 9 + [(alert("stale_data"), "accept", "strike")]
    assert not tried(told)[1].improved


def test_the_same_again_is_no_better_than_the_current_model():
    current, _ = tried(story(24))
    _, figures = tried(story(30), current)
    assert (figures.worth.cards, figures.improved) == (6, "")


def test_many_labels_are_tested_in_strides_on_the_latest():
    _, figures = tried(story(600))
    assert figures.worth.cards == 400
    assert figures.worth.candidate.spared == figures.worth.false_alarms
    assert figures.worth.candidate.missed == 0


def test_one_slip_of_a_signature_does_not_rename_its_cards():
    slip = (alert("missing_segment"), "accept", "unit_change")
    named = [train_causes(labels_of([slip] * times)).name(case(slip[0]))[0] for times in (1, 2)]
    assert named == ["missing_segment", "unit_change"]


def test_a_cause_is_told_apart_by_where_it_happens():
    told = [(alert("drift", column="price"), "accept", "repricing"), (alert("drift"), "accept", "drift")] * 4
    model = train_causes(labels_of(told))
    assert [model.name(case(finding))[0] for finding, *_ in told[:2]] == ["repricing", "drift"]


@pytest.mark.parametrize(
    ("finding", "dataset", "expected"),
    [
        (dip(), "d", True),
        (dip(0.9), "d", False),  # far larger than any that was rejected
        (dip(column="price"), "d", False),
        (dip(), "another", False),
        (alert("volume_spike", 0.2), "d", False),
        (dip(written=True), "d", False),
        (dip(severity="critical"), "d", False),
        (dip(withdraws=True), "d", False),
    ],
)
def test_only_the_like_of_what_was_rejected_is_lowered(finding, dataset, expected):
    assert lowered([(dip(), "reject", None)] * 10, finding, dataset) is expected


def test_a_card_far_beyond_the_rejected_ones_is_not_called_unlikely():
    alike, beyond = map(
        train_relevance(labels_of([(dip(), "reject", None)] * 10)).probability, [case(dip()), case(dip(0.9))]
    )
    assert alike < 0.3 and beyond == 0.5


def test_one_datasets_rejects_cast_no_doubt_on_anothers_card():
    model = train_relevance(labels_of([(dip(), "reject", None)] * 10))
    assert model.probability(case(dip())) < 0.3 and model.probability(case(dip(), "another")) == 0.9


def test_a_kept_card_protects_its_like():
    assert not lowered([(dip(), "reject", None)] * 10 + [(dip(), "keep", None)], dip())


def test_wild_features_are_harmless():
    wild = replace(dip(), features={"size": 1e300, "nan": float("nan"), "infinite": float("inf")})
    probability = train_relevance(labels_of([*story(12), (wild, "accept", None)])).probability(case(wild))
    assert 0.5 < probability <= 1
