"""How a dataset's new model of wrong cells did against the one in use, as plain data and in plain words."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

from ..formatting import counted


@dataclass(frozen=True)
class CellFigures:
    """Counts of labelled cells that neither model was trained on."""

    wrong: int
    right: int
    found_before: int
    found_now: int
    newly_found: int
    false_before: int
    false_now: int
    no_longer_flagged: int
    fixed_right_before: int  # wrong cells to which a learned fix gives their right value
    fixed_right_now: int
    fixes: list[str]  # all that it has learned, as sentences
    new_fixes: int  # how many of them the model in use lacks

    @property
    def improved(self) -> str:
        """What it does better, in words; empty for nothing."""
        gains = self._gains
        return " and ".join(name for name, gain in gains.items() if gain > 0) if sum(gains.values()) > 0 else ""

    @property
    def goes_live(self) -> bool:
        """An error that was corrected once cannot show a gain, so a tie goes to the model that has seen it."""
        gain = sum(self._gains.values())
        return gain > 0 or (gain == 0 and (self.found_before < self.wrong or self.new_fixes > 0))

    @property
    def _gains(self) -> dict[str, int]:
        found = (self.found_now - self.false_now) - (self.found_before - self.false_before)
        return {"wrong cells": found, "fixes": self.fixed_right_now - self.fixed_right_before}

    @property
    def summary(self) -> str:
        if not self.wrong + self.right:
            return "No later label could test it."
        said = []
        if self.wrong:
            found = f"{self.found_now:,} of {counted(self.wrong, 'wrong cell')}"
            said.append(f"finds {found} (before: {self.found_before:,})")
        if self.right:
            said.append(
                f"flags {self.false_now:,} of {counted(self.right, 'right cell')} (before: {self.false_before:,})"
            )
        fixed = f" Its learned fixes put {self.fixed_right_now:,} right." * bool(self.fixed_right_now)
        return f"On rows that it was not trained on, it {', and '.join(said)}.{fixed}"

    @property
    def in_brief(self) -> tuple[str, ...]:
        """The wrong cells that it found, and the right ones that it flagged."""
        counts = (self.found_now, self.wrong), (self.false_now, self.right)
        return tuple(f"{count:,} of {total:,}" if total else "–" for count, total in counts)

    def without_values(self) -> Self:
        """A fix may quote one."""
        return replace(self, fixes=[])

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))
