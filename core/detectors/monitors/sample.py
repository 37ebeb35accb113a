"""Goes once queries/drafting.py reads the shared sample."""

from ...model.batch import Batch
from ...profiling import sample


def read_sample(batch: Batch) -> sample.Sample:
    return sample.read_sample(batch, sample.sample_condition(batch))
