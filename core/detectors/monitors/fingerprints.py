"""Hashes of whole rows: how many repeat within a batch, and how many an earlier batch had too."""

from __future__ import annotations

import numpy as np

from .past import Past
from .profile import Census, Profile

SKETCH_SIZE = 64
_DROPPED_BITS = np.uint64(20)  # what is left fits a JSON number
LOOK_BACK = 8  # batches


def fingerprint(census: Census, past: Past) -> Profile:
    if not len(census.content):
        return {}
    distinct_rows = len(np.unique(census.content * np.uint64(31) + census.stamps))
    sketch = (np.unique(census.content)[:SKETCH_SIZE] >> _DROPPED_BITS).tolist()
    found: Profile = {
        "repeated": round(1 - distinct_rows / len(census.content), 4),
        "sketch": sketch,
        "checksum": int(census.content.sum() >> _DROPPED_BITS),
    }
    # Rows that come again after a blocked batch are its correction.
    earlier = [one for one in past.usable[-LOOK_BACK:] if one.profile.get("sketch")]
    matches = [
        (one.profile["checksum"] == found["checksum"], _contained(sketch, one.profile["sketch"]), one.batch.time)
        for one in earlier
    ]
    if matches:
        identical, overlap, time = max(matches)
        found |= {"identical": identical, "overlap": round(overlap, 3), "overlaps": time.isoformat()}
    return found


def _contained(ours: list[int], theirs: list[int]) -> float:
    """The share of our distinct rows that they have, judged on the hashes that both sketches reach."""
    reach = theirs[-1] if len(theirs) == SKETCH_SIZE else ours[-1]
    judged = {value for value in ours if value <= reach}
    return len(judged.intersection(theirs)) / len(judged) if len(judged) >= min(8, len(ours)) else 0.0
