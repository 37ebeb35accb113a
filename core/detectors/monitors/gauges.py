"""Goes once queries/trends.py uses charting.py."""

from .charting import Chart
from .series import VIEWS as KINDS
from .series import Series
from .wording import label


class Gauge(Series):
    @property
    def label(self):
        try:
            return label(self)
        except (ValueError, IndexError):
            return ""

    kind = Series.view

    def read(self, profile):
        value = Chart("", "", None, None, self).value_in(profile)
        return None if value is None else (value,)


__all__ = ["KINDS", "Gauge"]
