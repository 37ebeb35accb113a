import pytest

from tests.monitors.feed import Feed, alerts
from tests.monitors.payments import on, payments


@pytest.fixture(scope="session")
def five_weeks():
    feed = Feed()
    for offset in range(36):
        assert not alerts(feed.send(on(offset), payments(offset)))
    return feed


@pytest.fixture
def feed(five_weeks):
    """Days 0 to 35 of the payments have come; day 36 is a Tuesday."""
    return five_weeks.copy()
