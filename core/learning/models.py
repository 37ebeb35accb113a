"""A version's two models: what they say of a card, and their file."""

import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import WinnowError
from .cases import Case
from .causes import Causes
from .relevance import Worth


class UnloadableModelError(WinnowError):
    """A version's file is damaged, or was saved by other libraries."""


@dataclass(frozen=True)
class Models:
    """By default, the signatures alone."""

    version: int = 0
    worth: Worth = field(default_factory=Worth)
    causes: Causes = field(default_factory=Causes)

    def opinions(self, cases: Sequence[Case]) -> list[dict[str, Any]]:
        """For each case, what its card keeps as `evidence["model"]`."""
        opinions = []
        for case, probability in zip(cases, self.worth.probabilities(cases), strict=True):
            cause, sureness = self.causes.name(case)
            opinions.append(
                {
                    "version": self.version,
                    "probability": probability and round(probability, 4),
                    "cause": cause,
                    "cause_probability": sureness and round(sureness, 4),
                    "raised_severity": case.severity,
                    "raised_cause": case.cause,
                }
            )
        return opinions


def is_silent(opinion: dict[str, Any]) -> bool:
    return opinion["probability"] is None and opinion["cause_probability"] is None


def dump_models(models: Models) -> bytes:
    """Plain data and stock scikit-learn objects only."""
    import skops.io

    return skops.io.dumps(
        {"worth": vars(models.worth), "causes": vars(models.causes)}, compression=zipfile.ZIP_DEFLATED
    )


def load_models(version: int, file: bytes) -> Models:
    try:
        import skops.io
        from sklearn.exceptions import InconsistentVersionWarning

        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            parts = skops.io.loads(file)
        return Models(version, Worth(**parts["worth"]), Causes(**parts["causes"]))
    except Exception as error:  # skops passes on whatever the file's contents provoke
        raise UnloadableModelError(
            f"Model {version} no longer loads ({type(error).__name__}): its file is damaged, or scikit-learn has "
            "changed since it was trained. Run `winnow retrain` to replace it."
        ) from error
