"""The one classifier that both models of cards use: a logistic regression that starts from what the checks say."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from .cases import Case


class Classifier(TypedDict):
    """Plain data, so that a scan needs no scikit-learn. Each list has an entry for each class."""

    classes: list[Any]
    intercepts: list[float]
    weights: dict[str, list[float]]  # by input


def fit(cases: Sequence[Case], answers: Sequence[Mapping[Any, float]], c: float) -> Classifier:
    """`answers` weighs each case's classes: the reviewer's answer, plus a little for the check's own."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform([case.inputs for case in cases])
    rows, classes, weights = zip(
        *((row, name, weight) for row, answer in enumerate(answers) for name, weight in answer.items()), strict=True
    )
    regression = LogisticRegression(C=c, max_iter=1000).fit(inputs[list(rows)], classes, sample_weight=weights)
    return as_classifier(vectorizer.feature_names_, vars(regression))


def as_classifier(names: Sequence[str], regression: Mapping[str, Any]) -> Classifier:
    """From a fitted regression's attributes. With two classes it has weights only for the second."""
    classes, intercepts = regression["classes_"].tolist(), regression["intercept_"].tolist()
    first = [0.0] * (len(classes) - len(intercepts))
    weights = {name: first + own for name, own in zip(names, regression["coef_"].T.tolist(), strict=True)}
    return {"classes": classes, "intercepts": first + intercepts, "weights": weights}


def chances(classifier: Classifier, case: Case) -> dict[Any, float]:
    weights = classifier["weights"]
    known = [(weights[name], value) for name, value in case.inputs.items() if name in weights]
    scores = [base + sum(own[at] * value for own, value in known) for at, base in enumerate(classifier["intercepts"])]
    odds = [math.exp(score - max(scores)) for score in scores]
    return {name: one / sum(odds) for name, one in zip(classifier["classes"], odds, strict=True)}
