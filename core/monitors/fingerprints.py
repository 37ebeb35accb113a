"""Hashes of whole rows: how many repeat within a batch, and how many an earlier batch had too."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..batch import Batch
from ..sources.columns import TIMES
from ..sql import ident
from .past import Past
from .profile import Profile
from .sample import Cells

SKETCH_SIZE = 64
MOST_HASHES = 50_000
LOOK_BACK = 8  # batches


def row_hash(names: Sequence[str]) -> str:
    return f"hash({', '.join(map(ident, sorted(names)))})" if names else "0::UBIGINT"


def fingerprint(batch: Batch, sample: dict[str, Cells], past: Past) -> Profile:
    # A file that is sent again is often stamped anew, so times and other stamps are no part of its content.
    content = [n for n, cells in sample.items() if cells.column.kind not in TIMES and len(cells.values) > 1]
    stamps = [name for name in sample if name not in content]
    # Chosen by content, a sample holds either every copy of a row or none.
    limit = min(2**64 - 1, int(MOST_HASHES / max(1, batch.rows) * 2**64))
    hashes = batch.con.execute(
        f"SELECT content, count(*) AS copies, count(DISTINCT stamp) AS versions"
        f" FROM (SELECT {row_hash(content or stamps)} AS content, {row_hash(stamps)} AS stamp FROM {batch.arrived})"
        f" WHERE content <= {limit}::UBIGINT GROUP BY content ORDER BY content"
    ).fetchnumpy()
    copies = np.asarray(hashes["copies"])
    if not len(copies):
        return {}
    sketch = (np.asarray(hashes["content"])[:SKETCH_SIZE] >> np.uint64(20)).tolist()
    found: Profile = {
        "repeated": round(1 - int(hashes["versions"].sum()) / int(copies.sum()), 4),
        "sketch": sketch,
        "checksum": int((np.asarray(hashes["content"]) * copies.astype(np.uint64)).sum() >> np.uint64(20)),
    }
    earlier = [one for one in past.usable[-LOOK_BACK:] if one.profile.get("sketch")]
    # Rows that come again after a blocked batch are its correction.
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
