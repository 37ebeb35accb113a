"""Past decisions for the demo, made from what is known to have been planted and marked as simulated."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

from ..contract.access import User
from ..errors import StaleCardError
from ..model.cards import SHORTFALLS
from ..workspace import Workspace

REVIEWER = User("simulated reviewer")
NOTE = "Simulated for the demo"
LEFT_OPEN = timedelta(days=14)
# The reviewer's own words for some planted incidents, which only a retrain can teach.
OWN_CAUSES = {"missing_segment": "source_offline"}


def decide_old_alerts(workspace: Workspace, dataset: str, incidents: Mapping[date, str], last_day: date) -> None:
    """A card about a whole batch is accepted on a planted incident, and rejected on a harmless one or another day."""
    reviewer = Workspace(workspace.folder, REVIEWER)
    for card in reversed(reviewer.cards(dataset)):
        days = [time.date() for time in card.batch_times]
        if (card.tier != 3 and card.type != "batch") or days[-1] > last_day - LEFT_OPEN:
            continue
        with suppress(StaleCardError):  # whoever is looking at the demo may have been first
            if causes := [incidents[day] for day in days if incidents.get(day)]:
                cause, short = OWN_CAUSES.get(causes[0], causes[0]), card.cause in SHORTFALLS
                reviewer.decide("accept", card.id, cause=cause, note=NOTE, remedy="write_off" if short else None)
            else:
                reviewer.decide("reject", card.id, note=NOTE)
