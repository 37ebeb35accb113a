"""A dataset's contract: its rules and settings."""

from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, field_validator, model_validator

from .base import Duration, OneOrMany, Section, name_key
from .columns import ColumnRules, ColumnType, OtherTable, Reference, TableRule
from .metrics import MetricRule
from .monitors import CalendarSettings, MonitorSetting
from .outliers import OutlierRule
from .reading import ReadSettings
from .sources import PublishSettings, Schedule, SourceSettings

Load = Literal["append", "snapshot", "upsert"]
Hold = Literal["all", "sure", "written", "none"]


class Freshness(Section):
    column: str
    max_age: Duration
    why: str | None = None


class AlertSettings(Section):
    topic: str | None = Field(None, pattern=r"^[A-Za-z0-9._-]{1,249}$")  # of Kafka, for a critical flow


class AtlasEntity(Section):
    name: str  # its qualifiedName
    type: str = "hive_table"


class RangerResource(Section):
    service: str
    resource: dict[str, str] = Field(min_length=1)  # such as {database: sales, table: orders}
    type: str = "hive"


class Contract(Section):
    dataset: str | None = None
    owner: OneOrMany[str] = ()
    load: Load | None = None
    key: OneOrMany[str] = ()
    hold: Hold = "sure"
    source: SourceSettings | None = None
    schedule: Schedule | None = None
    publish: PublishSettings | None = None
    calendar: CalendarSettings | None = None
    timezone: str = "UTC"
    expect_every: Duration | None = None
    freshness: Freshness | None = None
    min_rows: int = Field(1, ge=0)
    read: ReadSettings = Field(default_factory=ReadSettings)
    columns: dict[str, ColumnRules] = Field(default_factory=dict)
    rules: tuple[TableRule, ...] = ()
    metrics: tuple[MetricRule, ...] = ()
    outliers: tuple[OutlierRule, ...] = ()
    monitors: tuple[MonitorSetting, ...] = ()
    alerts: AlertSettings | None = None
    atlas: AtlasEntity | None = None
    ranger: RangerResource | None = None

    _text: str = PrivateAttr("")
    _folder: Path = PrivateAttr(Path())

    @property
    def text(self) -> str:
        """The YAML as its author wrote it."""
        return self._text

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self._folder

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def sensitive(self) -> frozenset[str]:
        return frozenset(name for name, rules in self.columns.items() if rules.sensitive)

    @property
    def rule_sets(self) -> list[tuple[str, ColumnRules]]:
        """Each column's own rules, and those under its `when`."""
        return [(name, some) for name, rules in self.columns.items() for some in (rules, *rules.when)]

    @property
    def conditions(self) -> list[str]:
        """The `where` of each rule that has one."""
        stated = [*(rules.where for _, rules in self.rule_sets), *(rule.where for rule in self.rules)]
        return list(dict.fromkeys(filter(None, stated)))

    @property
    def has_sql(self) -> bool:
        return bool(self.metrics or self.conditions) or any(rule.sql for rule in self.rules)

    @property
    def references(self) -> list[Reference]:
        return [rules.references for _, rules in self.rule_sets if rules.references]

    @property
    def outside_sources(self) -> list[OtherTable]:
        """The files and databases that its rules read."""
        others: list[OtherTable] = [*self.references, *(one.equals for one in self.metrics if one.equals)]
        return [one for one in others if one.source is not None]

    @property
    def parents(self) -> frozenset[str]:
        """The datasets that it references."""
        return frozenset(one.dataset for one in self.references if one.dataset)

    @property
    def named_columns(self) -> dict[str, ColumnType | None]:
        """Every column that must be there, in the contract's spelling, with its stated or implied kind."""
        named: dict[str, ColumnType | None] = {name: rules.kind for name, rules in self.columns.items()}
        others = [*self.key, *(name for rule in self.rules for name in rule.unique)]
        for name in others:
            if not any(name_key(name) == name_key(known) for known in named):
                named[name] = None
        if self.freshness:
            wanted = self.freshness.column
            name = next((known for known in named if name_key(known) == name_key(wanted)), wanted)
            named[name] = named.get(name) or "timestamp"
        return named

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"'{name}' is not a time zone; write one like Europe/Paris or UTC") from None
        return name

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.load == "upsert" and not self.key:
            raise ValueError("load: upsert needs a key, such as key: [id], to tell which row replaces which")
        seen: dict[str, str] = {}
        for name in self.columns:
            if (twin := seen.setdefault(name_key(name), name)) != name:
                raise ValueError(f"columns '{twin}' and '{name}' are the same column; keep one")
        names = [name_key(metric.name) for metric in self.metrics]
        if twice := [metric.name for metric in self.metrics if names.count(name_key(metric.name)) > 1]:
            raise ValueError(f"two metrics are named '{twice[-1]}'; rename one")
        if self.freshness:
            kind = {name_key(name): kind for name, kind in self.named_columns.items()}[name_key(self.freshness.column)]
            if kind not in ("date", "timestamp"):
                raise ValueError(f"freshness needs a date or timestamp, but {self.freshness.column} is {kind}")
        return self
