"""Cards for batches that were due and never came."""

from collections.abc import Sequence
from datetime import datetime

from ..contract import Contract
from ..detectors.monitors import missing_batches
from ..engine.sql import Connection
from ..learning import Assessor
from ..model.batch import PastBatch
from ..model.findings import Draft
from ..store.card_writer import file_drafts, gaps_after
from ..store.database import stored_time


def file_gaps(
    db: Connection,
    dataset: str,
    contract: Contract,
    past: Sequence[PastBatch],
    until: datetime,
    arriving: bool,
    assess: Assessor,
) -> list[int]:
    """One card for the due times since the last batch that are on no card yet."""
    findings = missing_batches(contract, past, until, arriving) if past else []
    if not findings:
        return []
    known = gaps_after(db, dataset, past[-1].time)
    drafts = [
        Draft(finding, [finding], finding.due.time)
        for finding in findings
        if finding.due and not any(start <= stored_time(finding.due.time) < end for start, end in known)
    ]
    return file_drafts(db, dataset, assess(db, drafts), since=past[-1].time)
