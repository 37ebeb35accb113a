import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.preprocessing import scale

from core.contract import parse_contract
from core.detectors.outliers import textbook
from core.errors import ContractError
from core.model.batch import NoHistory

from .feed import Feed, batch_of, find_outliers, first_scan


def flagged(frame, rule):
    return sorted(one["row"] - 1 for one in first_scan(pd.DataFrame(frame), f"outliers: [{{{rule}}}]"))


def by_grubbs(x, alpha=0.05):
    kept = np.ones(len(x), bool)
    while True:
        n, scores = kept.sum(), np.where(kept, np.abs(x - x[kept].mean()) / x[kept].std(ddof=1), 0)
        t = stats.t.isf(alpha / (2 * n), n - 2)
        if scores.max() <= (n - 1) / np.sqrt(n) * np.sqrt(t**2 / (n - 2 + t**2)):
            return ~kept
        kept[scores.argmax()] = False


REFERENCES = {
    "zscore": lambda x: np.abs(stats.zscore(x)) > 3,
    "zscore, threshold: 2": lambda x: np.abs(stats.zscore(x)) > 2,
    "modified_zscore": lambda x: 0.6745 * np.abs(x - np.median(x)) / stats.median_abs_deviation(x) > 3.5,
    "mad": lambda x: np.abs(x - np.median(x)) > 3 * stats.median_abs_deviation(x, scale="normal"),
    "iqr": lambda x: (x < np.percentile(x, 25) - 1.5 * stats.iqr(x)) | (x > np.percentile(x, 75) + 1.5 * stats.iqr(x)),
    "percentile": lambda x: (x < np.percentile(x, 1)) | (x > np.percentile(x, 99)),
    "percentile, threshold: 5": lambda x: (x < np.percentile(x, 5)) | (x > np.percentile(x, 95)),
    "percentile, lower: 0, upper: 90": lambda x: x > np.percentile(x, 90),
    "grubbs": by_grubbs,
    "grubbs, alpha: 0.3": lambda x: by_grubbs(x, 0.3),
}


@pytest.mark.parametrize("method", REFERENCES)
def test_each_segment_agrees_with_scipy(method):
    rng = np.random.default_rng(1)
    parts = [rng.standard_t(2, 400), 500 + 30 * rng.standard_t(2, 300), rng.lognormal(0, 2, 200)]
    frame = {"x": np.concatenate(parts), "kind": ["a"] * 400 + ["b"] * 300 + [None] * 200}
    right = np.flatnonzero(np.concatenate([REFERENCES[method](part) for part in parts])).tolist()
    assert right
    assert flagged(frame, f"column: X, by: Kind, method: {method}") == right


def test_grubbs_on_the_worked_example_of_the_nist_handbook():
    x = [199.31, 199.53, 200.19, 200.82, 201.92, 201.95, 202.18, 245.57]
    assert flagged({"x": x}, "column: x, method: grubbs, min_samples: 3") == [7]


@pytest.mark.parametrize("method", ["zscore", "modified_zscore", "mad", "iqr", "percentile", "grubbs", "dbscan"])
@pytest.mark.parametrize(
    ("x", "right"),
    [
        ([0.1] * 70, []),
        ([8] * 40 + [900], [40]),
        ([8] * 40 + [1e300], [40]),
        ([8] * 40 + [np.nan, np.inf, -np.inf, 900], [43]),
        ([1, 2, 3, 900], []),
        ([np.nan] * 40, []),
        ([None] * 40, []),
        (["8"] * 40 + ["eight", "900"], [41]),
        ([], []),
    ],
)
def test_awkward_columns(method, x, right):
    assert flagged({"x": x}, f"column: x, method: {method}") == right


@pytest.mark.parametrize("sample", [20_000, 150])
@pytest.mark.parametrize(("eps", "neighbours"), [(0.5, 5), (0.15, 8)])
def test_dbscan_agrees_with_scikit_learn_even_from_a_sample(monkeypatch, sample, eps, neighbours):
    monkeypatch.setattr(textbook, "_SAMPLE_POINTS", sample)
    points = np.random.default_rng(2).standard_t(3, (1500, 2)) * [1, 1000]
    right = np.flatnonzero(DBSCAN(eps, min_samples=neighbours).fit_predict(scale(points)) == -1).tolist()
    rule = f"columns: [a, b], method: dbscan, eps: {eps}, neighbours: {neighbours}"
    assert right
    assert flagged({"a": points[:, 0], "b": points[:, 1]}, rule) == right


def test_a_finding_is_written_and_says_why():
    frame = pd.DataFrame({"x": [*range(10, 50), 900], "kind": "a"})
    batch = batch_of(frame, "outliers: [{column: x, by: kind, method: iqr, why: Audited}]")
    (finding,) = find_outliers(batch, NoHistory())
    assert (finding.rule, finding.written, finding.evidence["why"]) == ("iqr", True, "Audited")
    assert finding.evidence["peers"] == [{"segment": "kind=a", "low": -10, "usual": 30, "high": 70}]
    assert finding.anomalies["detail"].to_pylist() == ["-10 to 70 where kind=a"]


@pytest.mark.parametrize(("column", "words"), [("amuont", "only amount and kind"), ("kind", "'kind' is text")])
def test_a_column_that_was_never_a_number_is_the_contracts_fault(column, words):
    with pytest.raises(ContractError, match=words):
        flagged({"amount": [1, 2], "kind": ["a", "b"]}, f"column: {column}, method: iqr")


@pytest.mark.parametrize("later", [{"y": [1]}, {"x": ["broken"]}])
def test_a_column_that_broke_later_is_not(later):
    feed = Feed("outliers: [{column: x, method: iqr}]")
    feed.scan(pd.DataFrame({"x": range(40)}))
    assert feed.scan(pd.DataFrame(later)) == []


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("method: iqr", "either column"),
        ("method: iqr, column: a, columns: [b]", "either column"),
        ("method: iqr, column: a, by: A", "named twice"),
        ("method: iqr, column: a, alpha: 0.1", "setting of grubbs"),
        ("method: grubbs, column: a, threshold: 3", "its alpha"),
        ("method: dbscan, column: a, threshold: 3, eps: 1", "keep one"),
        ("method: percentile, column: a, lower: 60, upper: 40", "not below"),
        ("method: percentile, column: a, lower: 0.01, upper: 0.99", "write 99"),
    ],
)
def test_contradictions_are_refused(rule, words):
    with pytest.raises(ContractError, match=words):
        parse_contract(f"outliers: [{{{rule}}}]")
