"""The `source:`, `schedule:` and `publish:` sections: where a dataset's rows come from, when, and where gold goes."""

from .base import Section

Schedule = str


class SourceSettings(Section):
    address: str
    table: str | None = None
    watermark: str | None = None


class PublishSettings(Section):
    to: str
    table: str | None = None
