"""A dataset's own history, judged again under the limits that its decisions have led to."""

from dataclasses import replace

from ..detectors.monitors import HISTORY_DEPTH, replay_decisions
from ..model.teaching import Hindsight
from ..store.batches import load_batches
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.history import timeline
from ..store.models import stored_profiles


def replay(store: Store, dataset: str) -> Hindsight:
    with store.session() as db:
        contract = current_contract(db, dataset)
        batches = timeline(db, dataset, contract, load_batches(db, dataset))
        decided = [at for at, one in enumerate(batches) if any(flag.verdict for flag in one.flags)]
        needed = {one.id for at in decided for one in batches[max(0, at - HISTORY_DEPTH) : at + 1]}
        profiles = stored_profiles(db, sorted(needed))
    return replay_decisions(contract, [replace(one, profile=profiles.get(one.id)) for one in batches])
