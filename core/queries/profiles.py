"""A stored profile as a user reads it."""

from typing import Any

Profile = dict[str, Any]
_SHOWN = ("kind", "missing", "distinct", "top", "mean", "std", "min", "max", "quantiles")


def described(profile: Profile, previous: Profile | None = None) -> Profile:
    """Without the monitors' working figures, and with the change from the batch before."""
    columns = _columns(profile)
    result = {"rows": profile["rows"], "gold": profile["gold"], "columns": columns, "failures": profile["failures"]}
    if previous is None:
        return result | {"change": None}
    before = _columns(previous)
    changes = {
        name: {
            measure: column[measure] - before[name][measure]
            for measure in ("missing_rate", "distinct", "mean")
            if column.get(measure) is not None and before[name].get(measure) is not None
        }
        for name, column in columns.items()
        if name in before
    }
    return result | {"change": {"rows": profile["rows"] - previous["rows"], "columns": changes}}


def _columns(profile: Profile) -> dict[str, Profile]:
    return {
        name: {key: column[key] for key in _SHOWN if key in column}
        | {"missing_rate": column["missing"] / max(1, profile["rows"])}
        for name, column in profile["columns"].items()
    }
