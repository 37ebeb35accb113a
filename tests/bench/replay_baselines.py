"""The usual ways to judge a day by its profile. Each sees only earlier days, and none with a planted fault."""

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest


def summary(rows):
    numbers, texts = rows.select_dtypes("number").astype(float), rows.select_dtypes("string")
    parts = {
        "rows": pd.Series({"": len(rows)}),
        "missing": rows.isna().mean(),
        "distinct": rows.nunique(),
        "length": pd.Series({name: texts[name].str.len().astype(float).mean() for name in texts}),
    }
    return pd.concat(parts | {name: numbers.agg(name) for name in ("mean", "std", "median")})


def three_sigma(earlier, day):
    """Any figure beyond three standard deviations of the last eight weeks."""
    window = earlier[-56:]
    return bool(np.any(np.abs(day - window.mean(axis=0)) - 3 * window.std(axis=0) > 1e-9))


def isolation_forest(earlier, day):
    """200 trees, 2% contamination."""
    forest = IsolationForest(n_estimators=200, contamination=0.02, random_state=0).fit(earlier)
    return bool(forest.decision_function(day[None])[0] < 0)


def nearest_days(earlier, day):
    """The mean distance to the five nearest days, against its own 99th percentile."""
    scaled = np.vstack([earlier, day]) / np.maximum(np.ptp(earlier, axis=0), np.ptp(earlier, axis=0) == 0)
    distances = np.linalg.norm(scaled[:, None] - scaled[None, :-1], axis=2)
    np.fill_diagonal(distances, np.inf)
    loneliness = np.sort(distances, axis=1)[:, :5].mean(axis=1)
    return bool(loneliness[-1] > np.quantile(loneliness[:-1], 0.99))


def alerted_days(days, planted, start):
    """Each baseline's name, with the days from `start` on which it alerts."""
    table = pd.DataFrame({day: summary(rows) for day, rows in days.items()}).T.astype(float).fillna(0)
    sound = table[~table.index.isin(list(planted))]
    for baseline in (isolation_forest, three_sigma, nearest_days):
        scored = (day for day in days if day >= start)
        yield baseline.__name__, {d for d in scored if baseline(sound[sound.index < d].values, table.loc[d].values)}
