"""Every version of the models, and which one is live. Each dataset's model of wrong cells has versions of its own."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Protocol, TypeVar

from ..engine.sql import Connection
from ..errors import WinnowError
from ..store.models import live_version, model_file, save_opinions, save_switch, stored_versions
from ..store.verdicts import undecided_cards
from .cases import Case
from .models import Models, is_silent, load_models


class _Figures(Protocol):
    @property
    def improved(self) -> str: ...


F = TypeVar("F", bound=_Figures)


@dataclass(frozen=True)
class Version(Generic[F]):
    version: int
    trained_at: datetime
    who: str
    labels: int  # decided cards, or labelled cells
    last_decision: int
    digest: str
    against: int  # the version that it was compared with; 0 is the built-in checks alone
    promoted: bool
    live: bool
    figures: F
    libraries: dict[str, str]
    dataset: str | None = None  # whose model of wrong cells it is

    @property
    def status(self) -> str:
        return "live" if self.live else "was live" if self.promoted else "not better"

    @property
    def summary(self) -> str:
        name, rival = f"Model {self.version}" + f" of {self.dataset}" * bool(self.dataset), version_name(self.against)
        if self.promoted and not self.figures.improved:
            return f"{name} did as well as {rival} and has learned from more corrections, so it went live."
        if self.promoted:
            return f"{name} did better than {rival} on {self.figures.improved}, and went live."
        return f"{name} did no better than {rival}, so it did not go live."


def version_name(version: int) -> str:
    return f"model {version}" if version else "the built-in checks alone"


def now_live(version: int, dataset: str | None = None) -> str:
    return f"From now on, {f'the cells of {dataset}' if dataset else 'cards'} are judged by {version_name(version)}."


def list_versions(db: Connection, figures: Callable[[str], F], dataset: str | None = None) -> list[Version[F]]:
    """Newest first. `figures` reads their stored figures."""
    found, live = stored_versions(db, dataset), live_version(db, dataset)
    for one in found:
        one["trained_at"], one["live"] = one["trained_at"].replace(tzinfo=UTC), one["version"] == live
        one["figures"], one["libraries"] = figures(one["figures"]), json.loads(one["libraries"])
    return [Version(**one) for one in found]


def is_up_to_date(versions: Sequence[Version[Any]], digest: str, live: int) -> bool:
    """The latest version had these very labels, and nobody has rolled back since."""
    latest = next(iter(versions), None)
    return bool(latest and latest.digest == digest and live == (latest.version if latest.promoted else latest.against))


def libraries() -> str:
    from importlib import metadata
    from platform import python_version

    return json.dumps(
        {name: metadata.version(name) for name in ("scikit-learn", "numpy")} | {"python": python_version()}
    )


def read_models(db: Connection, version: int | None = None) -> Models:
    """The models of cards: by default, the live ones."""
    version = live_version(db) if version is None else version
    return Models() if (file := model_file(db, version)) is None else load_models(version, file)


def version_to_restore(db: Connection, wanted: int | None, dataset: str | None = None) -> int:
    """By default, the one that the live version replaced."""
    versions = {one["version"]: one for one in stored_versions(db, dataset)}
    if wanted is None:
        if not (live := live_version(db, dataset)):
            whose = f"No model of {dataset}" if dataset else "No model of cards"
            raise WinnowError(f"{whose} is live, so there is nothing to roll back. `winnow models` lists every model.")
        return versions[live]["against"]
    if wanted and wanted not in versions:
        raise WinnowError(f"There is no model {wanted}{f' of {dataset}' * bool(dataset)}. `winnow models` lists them.")
    if wanted and not versions[wanted]["promoted"]:
        raise WinnowError(f"Model {wanted} did no better than the one before it, so it was never live. Choose another.")
    return wanted


def switch_to(db: Connection, models: Models, who: str) -> None:
    """Makes them live, and has them rank the open cards, which keep their severity and their cause."""
    save_switch(db, models.version, who)
    changed = {}
    for card in undecided_cards(db):
        opinion, evidence = models.opinion(Case.stored(card)), json.loads(card["evidence"])
        if opinion["cause"] != card["raised_cause"]:
            opinion |= {"cause": card["raised_cause"], "cause_probability": None}
        if "model" in evidence or not is_silent(opinion):
            changed[card["id"]] = evidence | {"model": opinion}
    save_opinions(db, changed)
