"""One batch's profile. Each part is worked out when a detector first asks for it, and only once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..contract import ColumnRole
from ..model.batch import Batch, History
from .roles import role_of, stated_role
from .sample import PAST_ROWS, Sample, read_sample, sample_condition, sample_of, sample_size
from .shape import Layout, Shape, learn_layout, shape_of


@dataclass(eq=False)
class TableProfile:
    batch: Batch
    history: History
    learned: Layout = field(default_factory=Layout)  # from earlier batches; the runner keeps it up to date

    @cached_property
    def sample(self) -> Sample:
        """The batch's rows, typed: all of them, or a bounded sample that is the same each time."""
        return read_sample(self.batch, sample_condition(self.batch))

    @cached_property
    def texts(self) -> Sample:
        """The same rows, as the text that came. A column of text has been read that way already."""
        typed = tuple(one for one in self.batch.columns if {one.source_type, one.sql_type} != {"VARCHAR"})
        read = read_sample(replace(self.batch, columns=typed), sample_condition(self.batch), as_text=True)
        return replace(read, columns=self.sample.columns | read.columns)

    @property
    def past_rows(self) -> int:
        """The limit to give `History.rows`, so that all detectors share one reading of the files."""
        return sample_size(PAST_ROWS, len(self.batch.columns))

    @cached_property
    def past(self) -> Sample:
        """Rows of earlier batches, typed. This reads files, so use it only when fitting."""
        return sample_of(self.history.rows(self.past_rows), self.batch.columns)

    @cached_property
    def roles(self) -> dict[str, ColumnRole]:
        """A column keeps the role that its history gave it, so that a fault cannot change what it is."""
        contract, learned = self.batch.contract, self.learned.roles
        return {
            name: stated_role(column, contract) or learned.get(name) or role_of(column, contract)
            for name, column in self.sample.columns.items()
        }

    @property
    def key(self) -> list[str]:
        """The columns that say which thing a row is about, in a panel or a snapshot whose things return."""
        return list(self.learned.key) if all(map(self.batch.column, self.learned.key)) else []

    @property
    def shape(self) -> Shape:
        return shape_of(self.batch.contract, self.key)

    def learn(self) -> Layout:
        past = self.past
        if not len(past):
            return Layout()
        newest = [one.rows for one in self.history.batches if one.rows][-1]
        share = min(1.0, (past.batches == past.batches[-1]).sum() / newest)
        return learn_layout(past, self.batch.contract, 1.0 if len(past) < self.past_rows / 2 else share)
