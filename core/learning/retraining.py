"""A retrain: train each candidate, try it against the model in use, and store each result in one transaction."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..engine.sql import Connection
from ..errors import WinnowError
from ..formatting import counted
from ..store.contracts import dataset_zones
from ..store.database import Store
from ..store.models import forget_fitted, live_version, save_version
from .cases import Label, read_labels
from .causes import train_causes
from .files import UnloadableModelError
from .models import Models, dump_models
from .relevance import train_relevance
from .scores import Figures
from .teaching import Reader, Teaching, can_be_taught, teach_dataset
from .versions import Version, is_up_to_date, libraries, list_versions, read_models, switch_to

FEWEST_LABELS = 8

Progress = Callable[[float, str], None]  # the share done, and the step in hand


@dataclass(frozen=True)
class LabelCounts:
    total: int
    new: int  # since the last retrain
    needed: int  # more, before a retrain can begin
    verdicts: dict[str, int]
    causes: dict[str, int]

    @property
    def shortfall(self) -> str:
        return (
            f"Retraining needs {counted(self.needed, 'more decided card')}: there {'is' if self.total == 1 else 'are'} "
            f"{self.total:,}, and it starts at {FEWEST_LABELS}."
        )


@dataclass(frozen=True)
class Retraining:
    """What became of the models of cards, and in `datasets` of each dataset's model of wrong cells."""

    outcome: Literal["promoted", "not_promoted", "unchanged", "too_few"]
    message: str
    labels: int
    needed: int = 0
    version: Version[Figures] | None = None
    datasets: list[Teaching] = field(default_factory=list)

    @property
    def summary(self) -> str:
        """The news, without what had nothing to learn."""
        news = [one.message for one in self.datasets if one.outcome not in ("unchanged", "not_promoted")]
        if self.version or not self.datasets:
            return " ".join([self.message, *news])
        tried = [one.message for one in self.datasets if one.outcome == "not_promoted"]
        return (
            " ".join(news or tried) or "No decision has changed since the last retrain, so there is nothing to learn."
        )


def card_versions(db: Connection) -> list[Version[Figures]]:
    return list_versions(db, Figures.from_json)


def count_labels(db: Connection) -> LabelCounts:
    labels, trained_on = read_labels(db), max((one.last_decision for one in card_versions(db)), default=0)
    return LabelCounts(
        total=len(labels),
        new=sum(label.decision > trained_on for label in labels),
        needed=max(0, FEWEST_LABELS - len(labels)),
        verdicts=dict(Counter(label.verdict for label in labels)),
        causes=dict(Counter(label.cause for label in labels if label.cause).most_common()),
    )


def has_labels(db: Connection) -> bool:
    """Whether any model has enough to start on."""
    return not count_labels(db).needed or any(can_be_taught(db, name) for name in dataset_zones(db))


def too_few(counts: LabelCounts) -> Retraining:
    return Retraining("too_few", counts.shortfall, counts.total, counts.needed)


def retrain(store: Store, who: str, progress: Progress, read: Reader) -> Retraining:
    """The caller holds the retraining lock."""
    with store.session() as db:
        names = [name for name in dataset_zones(db) if can_be_taught(db, name)]
    steps, taught = len(names) + 1, []
    for done, name in enumerate(names):
        progress(done / steps, f"Learning the wrong cells of {name}")
        try:
            taught.append(teach_dataset(store, name, who, read))
        except WinnowError as error:  # its rows cannot be read, which should stop no other model
            taught.append(Teaching(name, "failed", f"The model of {name} could not be trained. {error}"))
    cards = _retrain_cards(store, who, lambda share, step: progress((len(names) + share) / steps, step))
    return replace(cards, datasets=list(filter(None, taught)))


def _retrain_cards(store: Store, who: str, progress: Progress) -> Retraining:
    """The store is held only to read the labels, and to save."""
    with store.session() as db:
        counts, labels, versions, live = count_labels(db), read_labels(db), card_versions(db), live_version(db)
    if counts.needed:
        return too_few(counts)
    progress(0.05, "Loading the current model")
    try:
        with store.session() as db:
            current = read_models(db, live)
    except UnloadableModelError:
        current = Models()
    digest = hashlib.sha256(repr([(one.decision, one.verdict, one.cause) for one in labels]).encode()).hexdigest()
    if current.version == live and is_up_to_date(versions, digest, live):
        with store.transaction() as db:
            forget_fitted(db)
        message = (
            f"No decision has changed since model {versions[0].version} was trained, so there is nothing to learn."
        )
        return Retraining("unchanged", message, len(labels))
    models, figures = train_and_try(labels, current, progress)
    models = replace(models, version=versions[0].version + 1 if versions else 1)
    promoted = bool(figures.improved)
    progress(0.95, "Saving the version")
    row = {"version": models.version, "who": who, "labels": len(labels), "digest": digest}
    row |= {"last_decision": labels[-1].decision, "against": current.version, "promoted": promoted}
    row |= {"figures": figures.to_json(), "libraries": libraries(), "file": dump_models(models)}
    with store.transaction() as db:
        save_version(db, row)
        if promoted or current.version != live:
            switch_to(db, models if promoted else current, who)
        forget_fitted(db)
        saved = card_versions(db)[0]
    return Retraining("promoted" if promoted else "not_promoted", saved.summary, len(labels), version=saved)


def train_and_try(labels: Sequence[Label], current: Models, progress: Progress) -> tuple[Models, Figures]:
    """Each of the two models is judged alone. Where only one is better, the other stays as it is now."""
    progress(0.1, f"Training on {counted(len(labels), 'decided card')}")
    from threadpoolctl import threadpool_limits

    from .evaluation import try_causes, try_relevance

    with threadpool_limits(1):  # small fits are quicker on one thread
        worth, causes = train_relevance(labels), train_causes(labels)
        figures = Figures(
            try_relevance(
                labels, current.worth, worth, lambda done: progress(0.25 + 0.45 * done, "Testing it on alerts")
            ),
            try_causes(
                labels, current.causes, causes, lambda done: progress(0.7 + 0.25 * done, "Testing it on causes")
            ),
        )
    if figures.worth.better != figures.causes.better:
        worth, causes = (worth, current.causes) if figures.worth.better else (current.worth, causes)
    return Models(worth=worth, causes=causes), figures
