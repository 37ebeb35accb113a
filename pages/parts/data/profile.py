"""What was measured of a batch, and what Winnow takes each column for."""

from collections.abc import Mapping
from typing import Any

from core import Workspace
from core.formatting import counted, number

from ..links import choice, link, show_linked
from ..markup import Html, notice, table, tag
from ..wording import share, spoken, when

SHAPES = {
    "log": "a log: each batch brings new events",
    "panel": "a panel: each batch measures the same things again",
    "snapshot": "a snapshot: each batch is the whole table as it then stood",
}


def show_profile(workspace: Workspace, dataset: str) -> None:
    if not (times := workspace.batch_times(dataset)):
        notice("No batch has been measured yet.")
        return
    batch = choice("Batch", "batch", list(times), lambda one: when(times[one]), next(iter(times)), width=260)
    profile = workspace.profile(dataset, batch)
    change = f", {profile['change']['rows']:+,} on the batch before" if profile["change"] else ""
    shape = f" Winnow takes this dataset for {SHAPES[profile['shape']]}." if profile.get("shape") in SHAPES else ""
    correct = workspace.user.role == "admin" and link("datasets", "Correct a role", dataset=dataset, tab="rules")
    about = tag("p.muted", f"{counted(profile['rows'], 'row')}{change}.{shape} ", correct)
    show_linked(tag("div.stack", about, profile_table(profile["columns"])), key="profile")


def profile_table(columns: Mapping[str, Mapping[str, Any]]) -> Html:
    has_roles = any(column.get("role") for column in columns.values())

    def line(name: str, column: Mapping[str, Any]) -> list[object]:
        filled = 1 - column["missing_rate"]
        common = [f"{value} ({count:,})" for value, count in column.get("top", ())[:3] if count > 1]
        measured = column.get("min") is not None
        spread = (
            f"{number(column['min'])} to {number(column['max'])}, mean {number(column['mean'])}" if measured else ""
        )
        meter = tag("td.tight", tag("span.meter", style=f"--filled: {filled:.1%}"), share(filled))
        values = ", ".join(common) if "top" in column else tag("i.muted", "Hidden")
        role = [spoken(column.get("role") or "")] * has_roles
        return [tag("strong", name), spoken(column["kind"]), *role, meter, column["distinct"], spread, values]

    header = ["Column", "Type", *["Role"] * has_roles, "Filled", "Distinct", "Range", "Commonest values"]
    return table(header, (line(name, column) for name, column in columns.items()))
