"""Gives stored batches the values of a metric that was added after them."""

import json
from collections.abc import Mapping
from typing import Any

from ..engine.sql import Connection, literal, registered
from ..model.metric_keys import business_key
from .database import among, insert


def save_metric_history(db: Connection, name: str, values: Mapping[int, dict[str, Any]]) -> None:
    """`values` are by batch. They go where a scan puts them: in its profile, and among its charted metrics."""
    import pyarrow as pa

    stored = db.execute(f"SELECT batch, profile FROM profiles WHERE {among('batch', values)}").fetchall()
    profiles = {batch: json.loads(text) for batch, text in stored}
    for batch, profile in profiles.items():
        profile.setdefault("metrics", {})[name] = values[batch]
    if profiles:
        table = pa.table({"batch": list(profiles), "profile": list(map(json.dumps, profiles.values()))})
        with registered(db, table) as given:
            db.execute(f"UPDATE profiles SET profile = new.profile FROM {given} new WHERE profiles.batch = new.batch")
    key, rows = business_key(name), []
    ours = f"(key = {literal(key)} OR starts_with(key, {literal(key + ':')}))"
    db.execute(f"DELETE FROM metrics WHERE {among('batch', values)} AND {ours}")
    for batch in profiles:
        by = ", ".join(values[batch]["by"])
        rows.append({"batch": batch, "key": key, "label": name, "value": values[batch]["value"], "segment": None})
        for one, (value, _) in values[batch]["segments"].items():
            label = f"{name} where {by} = {one}"
            rows.append(
                {"batch": batch, "key": f"{key}:{one}", "label": label, "value": value, "segment": f"{by}={one}"}
            )
    insert(db, "metrics", rows)
