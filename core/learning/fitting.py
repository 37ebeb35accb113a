"""The one classifier that both models use: a logistic regression that starts from what the signatures say."""

from collections.abc import Mapping, Sequence
from typing import Any

from .cases import Case

Classifier = Any  # a stock scikit-learn pipeline, which skops saves without trusting any code


def fit(cases: Sequence[Case], answers: Sequence[Mapping[Any, float]], freedom: float) -> Classifier:
    """`answers` weighs each case's classes: the reviewer's answer, plus a little for the signature's own."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline

    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform([case.inputs for case in cases])
    rows, classes, weights = zip(
        *((row, name, weight) for row, answer in enumerate(answers) for name, weight in answer.items()), strict=True
    )
    regression = LogisticRegression(C=freedom, max_iter=1000).fit(inputs[list(rows)], classes, sample_weight=weights)
    return Pipeline([("inputs", vectorizer), ("regression", regression)])


def chances(classifier: Classifier, cases: Sequence[Case]) -> list[dict[Any, float]]:
    if not cases:
        return []
    table = classifier.predict_proba([case.inputs for case in cases])
    return [dict(zip(classifier.classes_.tolist(), row, strict=True)) for row in table.tolist()]
