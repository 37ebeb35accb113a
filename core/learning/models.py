"""A version's two models of cards, and what they say of one."""

from dataclasses import dataclass, field
from typing import Any

from .cases import Case
from .causes import Causes
from .files import packed, unpacked
from .relevance import Relevance


@dataclass(frozen=True)
class Models:
    """By default, the checks alone."""

    version: int = 0
    worth: Relevance = field(default_factory=Relevance)
    causes: Causes = field(default_factory=Causes)

    def opinion(self, case: Case) -> dict[str, Any]:
        """What a card keeps as `evidence["model"]`."""
        probability, (cause, sureness) = self.worth.probability(case), self.causes.name(case)
        return {
            "version": self.version,
            "probability": probability and round(probability, 4),
            "cause": cause,
            "cause_probability": sureness and round(sureness, 4),
            "raised_severity": case.severity,
            "raised_cause": case.cause,
        }


def is_silent(opinion: dict[str, Any]) -> bool:
    return opinion["probability"] is None and opinion["cause_probability"] is None


def dump_models(models: Models) -> bytes:
    return packed({"worth": vars(models.worth), "causes": vars(models.causes)})


def load_models(version: int, file: bytes) -> Models:
    parts = unpacked(file, f"Model {version}")
    return Models(version, Relevance(**parts["worth"]), Causes(**parts["causes"]))
