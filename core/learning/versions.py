"""Every version of the models, and which one is live."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from ..engine.sql import Connection, registered, scalar
from ..errors import WinnowError
from ..store.database import Store, insert, next_id, records, stored_time
from .cases import Case, open_cases
from .models import Models, is_silent, load_models
from .scores import Figures


@dataclass(frozen=True)
class Version:
    version: int
    trained_at: datetime
    who: str
    labels: int
    last_decision: int
    digest: str
    against: int  # the version that it was compared with; 0 is the signatures alone
    promoted: bool
    live: bool
    figures: Figures
    libraries: dict[str, str]

    @property
    def status(self) -> str:
        return "live" if self.live else "was live" if self.promoted else "not better"

    @property
    def summary(self) -> str:
        rival = version_name(self.against)
        if self.promoted:
            return f"Model {self.version} did better than {rival} on {self.figures.improved}, and went live."
        return f"Model {self.version} did no better than {rival}, so it did not go live."


def version_name(version: int) -> str:
    return f"model {version}" if version else "the signatures alone"


def live_version(db: Connection) -> int:
    return scalar(db, "SELECT coalesce(arg_max(version, id), 0) FROM model_switches")


def list_versions(db: Connection) -> list[Version]:
    """Newest first."""
    found, live = records(db, "SELECT * EXCLUDE (file) FROM models ORDER BY version DESC"), live_version(db)
    for one in found:
        one["trained_at"], one["live"] = one["trained_at"].replace(tzinfo=UTC), one["version"] == live
        one["figures"], one["libraries"] = Figures.from_json(one["figures"]), json.loads(one["libraries"])
    return [Version(**one) for one in found]


def read_models(store: Store, version: int | None = None) -> Models:
    """By default, the live ones. The store is not held while they load."""
    with store.session() as db:
        version = live_version(db) if version is None else version
        file = scalar(db, f"SELECT file FROM models WHERE version = {int(version)}") if version else None
    return Models() if file is None else load_models(version, file)


def version_to_restore(db: Connection, wanted: int | None) -> int:
    """By default, the one that the live version replaced."""
    versions = {one.version: one for one in list_versions(db)}
    if wanted is None:
        if not (live := live_version(db)):
            raise WinnowError("No model is live, so there is nothing to roll back. Name a version to bring it back.")
        return versions[live].against
    if wanted and wanted not in versions:
        raise WinnowError(f"There is no model {wanted}. `winnow models` lists them.")
    if wanted and not versions[wanted].promoted:
        raise WinnowError(f"Model {wanted} did no better than the one before it, so it was never live. Choose another.")
    return wanted


def switch_to(db: Connection, models: Models, who: str) -> None:
    """Makes them live, and has them rank the open cards, which keep their severity and their cause."""
    import pyarrow as pa

    switch = {"id": next_id(db, "model_switches"), "version": models.version, "who": who, "switched_at": stored_time()}
    insert(db, "model_switches", [switch])
    cards, changed = open_cases(db), []
    for card, opinion in zip(cards, models.opinions([Case.stored(card) for card in cards]), strict=True):
        if opinion["cause"] != card["raised_cause"]:
            opinion |= {"cause": card["raised_cause"], "cause_probability": None}
        evidence = json.loads(card["evidence"])
        if "model" in evidence or not is_silent(opinion):
            changed.append({"id": card["id"], "evidence": json.dumps(evidence | {"model": opinion})})
    if changed:
        with registered(db, pa.Table.from_pylist(changed)) as given:
            db.execute(f"UPDATE cards SET evidence = given.evidence FROM {given} given WHERE cards.id = given.id")
