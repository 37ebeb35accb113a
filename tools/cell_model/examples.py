"""One generated table, through the same reading and checks as a user's, to labelled features."""

import math
import random
from dataclasses import asdict

import numpy as np

from core.detectors.cells.examine import examine
from core.detectors.cells.features import describe
from core.detectors.cells.memory import Memory, remember
from core.detectors.cells.reading import table_of
from core.model.batch import NoHistory
from core.profiling.table import TableProfile
from tests.cells.tables import Earlier, batch_of

from .errors import spoilt
from .tables import export, reports, sound_table

MOST_A_COLUMN = 150  # suspect cells; more of one column would teach nothing new


def generated(seed, is_export=False):
    """A batch's cells as they came and as they should be, and any earlier batches."""
    rng = random.Random(f"export {seed}" if is_export else seed)
    if not is_export and rng.random() < 0.025:
        dirty, sound = reports(rng)
        return dirty, sound, []
    sound = export(rng) if is_export else sound_table(rng)
    dirty, rows = spoilt(rng, sound, is_export), len(sound[0])
    if rows < 500 or rng.random() < 0.55:
        return dirty, sound, []
    size, before = rng.choice([rows // 20, rows // 5]), rng.choice([sound, sound, dirty])
    earlier = [[cells[start : start + rows // 5] for cells in before] for start in range(0, 4 * (rows // 5), rows // 5)]
    return [cells[-size:] for cells in dirty], [cells[-size:] for cells in sound], earlier


def named(columns):
    return {f"c{place}": cells for place, cells in enumerate(columns)}


def is_same(fix, right):
    try:
        return math.isclose(float(fix), float(right))
    except ValueError:
        return fix == right


def examples_of(seed, is_export=False):
    """For each column with suspect cells: their features, which are wrong, which fixes are right, and their weight."""
    dirty, sound, earlier = generated(seed, is_export)
    history = Earlier(list(map(named, earlier))) if earlier else NoHistory()
    return labelled(TableProfile(batch_of(named(dirty)), history), dirty, sound)


def labelled(profile, dirty, sound):
    memory = Memory.of(asdict(remember(profile))) if profile.history.batches else Memory()
    examined, rng, found = examine(table_of(profile, memory, profile.texts), memory), np.random.default_rng(0), []
    for place, marks in enumerate(examined.sheet):
        if not len(suspects := marks.wrong):
            continue
        positions = np.sort(rng.permutation(suspects)[:MOST_A_COLUMN])
        rows = examined.table.rows[positions] - 1
        wrong = np.array([dirty[place][row] != sound[place][row] for row in rows])
        fixes, rights = [marks.at(position).fix for position in positions], [sound[place][row] for row in rows]
        plain = marks.field.read(rights)
        fixed = [
            np.nan if fix is None else is_same(fix, right) or is_same(fix, typed or "")
            for fix, right, typed in zip(fixes, rights, plain, strict=True)
        ]
        # A column with many suspects counts for more than one with few, but not in proportion.
        weights = np.full(len(positions), len(suspects) ** 0.4 / len(positions))
        found.append((describe(examined, place, positions), wrong, np.array(fixed, float), weights))
    return found
