"""An Isolation Forest over the stored profiles: the net for figures that are odd only together."""

from __future__ import annotations

import numpy as np

from ...formatting import listed
from .calendar import AROUND
from .context import MonitorContext
from .shifts import CHECK

FEWEST_BATCHES, TREES = 42, 60
ODD, FEWEST_ODD = 2.5, 3  # deviations, and the columns that must be as far out
CLEARLY = 1.5  # times the oddest earlier batch's summed errors: only then is a forest grown, since that takes a second
SLIGHT = 0.25  # of the change that alerts; a figure that moved less is not counted


def isolation_forest(context: MonitorContext) -> None:
    judged = context.judgement
    rejected = any("isolation_forest" in one.rejected for one in context.past.profiled)
    quiet = not (context.explained or context.batch.late or rejected) and context.days_from_special > AROUND
    if len(context.past.profiled) < FEWEST_BATCHES or not quiet:
        return
    main = np.array([name in ("level", "missing") for name, _ in judged.stack.views])[
        judged.stack.owners[judged.moving]
    ]
    errors = (
        judged.errors[:, main]
        * (judged.sound | (np.arange(len(judged.sound))[:, None] == len(context.past.profiled)))[:, judged.moving[main]]
    )
    places = judged.moving[main][np.abs(errors[-1]) >= ODD].tolist()
    odd = sorted(filter(None, map(judged.reading_at, places)), key=lambda one: -abs(one.z))
    odd = [one for one in odd if one.size >= SLIGHT and not context.setting("isolation_forest", one.series).mute]
    columns = list(dict.fromkeys(one.series.column or "" for one in odd))
    summed = np.square(errors).sum(axis=1)
    if len(columns) < FEWEST_ODD or summed[-1] < CLEARLY * summed[:-1].max():
        return
    from sklearn.ensemble import IsolationForest

    ordinariness = IsolationForest(n_estimators=TREES, random_state=0).fit(errors).score_samples(errors)
    if ordinariness[-1] < ordinariness[:-1].min():
        context.report(
            "isolation_forest", "other", "low", odd, metrics=["isolation_forest"],
            title=f"The batch is unlike any recent one in {listed(columns[:3])} together",
            reason=f"No figure is out of its range, but never were so many close to it. {context.say(odd[0])}",
            fix=CHECK,
        )  # fmt: skip
