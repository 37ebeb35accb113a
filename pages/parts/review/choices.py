"""The answers that a card offers. Each one works, and says what it does to how many rows."""

from dataclasses import dataclass

from core.contract import Load
from core.formatting import counted, listed
from core.model.batch import Verdict
from core.model.cards import Remedy
from core.queries.detail import CardDetail
from core.review.prospects import Prospects

from ..wording import on_cards

MOST_IN_VIEW = 4
MANY_ROWS = 10  # removing more than this asks first
_ALWAYS_FAULTS = (
    "missing_batch",
    "stale_data",
    "duplicate_load",
    "swapped_columns",
    "truncated_values",
)  # nobody would want these as the new normal


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    label: str
    meaning: str
    remedy: Remedy | None = None
    load: Load | None = None
    removes: int = 0  # rows

    @property
    def asks_first(self) -> bool:
        return self.removes > MANY_ROWS

    @property
    def shortcut(self) -> str | None:
        """A key alone never removes a row, empties a cell or changes the contract."""
        if self.removes or self.load or self.remedy not in (None, "fix"):
            return None
        return {"accept": "A", "reject": "X", "keep": "K"}[self.verdict]


def accept_label(fixes: int, discards: int, otherwise: str = "confirm the problem", most: str = "") -> str:
    counts = {"fix": fixes, "remove": discards}
    effects = [f"{verb} {most}{counted(count, 'row')}" for verb, count in counts.items() if count]
    return f"Accept: {', '.join(effects) or otherwise}"


def answers_for(detail: CardDetail) -> tuple[list[Answer], list[Answer]]:
    """The answers in view, and those under More."""
    if detail.card.asks_load:
        return _load_answers(detail), []
    passes = _passes(detail)
    first, more = (_for_rows if detail.has_rows and not detail.prospects.withdraws else _for_batches)(detail)
    room = MOST_IN_VIEW - len(passes)
    if detail.prospects.can_mute and detail.prospects.can_pass:
        place = f"on {listed(detail.card.columns)}" if detail.card.columns else "on this dataset"
        more.append(Answer("reject", "Mute this check here", f"It stays silent {place} from now on.", "mute"))
    return [*first[:room], *passes], [*first[room:], *more]


def why_no_pass(detail: CardDetail) -> str | None:
    ahead = detail.prospects
    if ahead.can_pass or detail.card.asks_load:
        return None
    if detail.card.rule == "malformed_row":
        return "They cannot pass as they are, since they do not fit the columns. To keep them, add a corrected file."
    if ahead.unreadable:
        return "They cannot pass as they are, since the column's type cannot hold them."
    return "They cannot pass as they are, since the contract allows each key only once."


def _passing(ahead: Prospects) -> str:
    return f", pass {'up to ' * ahead.at_most}{counted(ahead.released, 'row')}" if ahead.released else ""


def _passes(detail: CardDetail) -> list[Answer]:
    card, ahead = detail.card, detail.prospects
    if not ahead.can_pass:
        return []
    moved = _passing(ahead)
    if rest := card.held - ahead.released:
        place = f", on {on_cards(ahead.held_by)}" if ahead.held_by and not ahead.repeating else ""
        effect = f"{counted(rest, 'row')} stay{'s' * (rest == 1)} held{place}."
    else:
        effect = f"{listed(card.columns)} becomes text." if ahead.becomes_text else "No value changes."
    lesson = "The rule stays." if card.written else "Winnow learns from it."
    return [
        Answer("reject", f"Reject: false alarm{moved}", f"{effect} {lesson}"),
        Answer("keep", f"Keep: unusual but real{moved}", f"{effect} A one-off, so nothing is learned."),
    ]


def _for_rows(detail: CardDetail) -> tuple[list[Answer], list[Answer]]:
    card, ahead = detail.card, detail.prospects
    count = card.anomalous_record_count
    rows = counted(count, "row")
    remove = Answer("accept", f"Remove {rows}", "The whole rows go to Discarded.", "remove", None, count)
    others = []
    if ahead.allowable:
        others.append(_allowing(detail))
    if ahead.can_empty:
        label = f"Empty the cell in {rows}"
        others.append(Answer("accept", label, "The values are wrong. The rest of each row is kept.", "empty"))
    if card.fixes or ahead.repeats:
        meaning = "A real problem. Apply the fix shown." if card.fixes else "The first of each stays."
        if ahead.unfixed:
            meaning = f"{counted(ahead.unfixed, 'row')} with no fix stay{'s' * (ahead.unfixed == 1)} on the card."
        elif card.fixes and ahead.held_by:
            meaning = f"Some stay held, on {on_cards(ahead.held_by)}."
        label, remedy = accept_label(card.fixes, ahead.repeats), "fix" if ahead.unfixed else None
        fix = Answer("accept", label, meaning, remedy, removes=ahead.repeats)  # type: ignore[arg-type]
        return [fix, *_new_normal(detail)], others + [remove] * (ahead.repeats < count)
    if not card.held:
        confirm = Answer("accept", "Accept: wrong, but leave as is", "The rows stay in gold. Winnow learns from it.")
        return [confirm, *others[::-1]], [remove]
    if card.discards < count:
        label, meaning = (
            f"Remove the {counted(card.discards, 'held row')}",
            "The others are wrong too, but stay in gold.",
        )
        return [Answer("accept", label, meaning, removes=card.discards)], [*others, remove]
    return [*others, remove], []


def _allowing(detail: CardDetail) -> Answer:
    card, ahead = detail.card, detail.prospects
    values, moved = (
        counted(ahead.allowable, "value"),
        f"{counted(ahead.released, 'row')} pass" if ahead.released else "",
    )
    meaning = f"{moved or 'They stand'}{'es' * (ahead.released == 1)} now, and so will later ones."
    if card.rule == "references":
        return Answer(
            "reject", f"The other table lacks {'it' if ahead.allowable == 1 else f'these {values}'}", meaning, "allow"
        )
    return Answer("reject", f"Add {values} to the list", meaning, "allow")


def _for_batches(detail: CardDetail) -> tuple[list[Answer], list[Answer]]:
    card, ahead = detail.card, detail.prospects
    held, more = counted(card.held, "row"), []
    if ahead.renames:
        accept = Answer("accept", f"Accept: rename, release {held}", "They are checked again. Later batches follow.")
    elif ahead.withdraws:
        accept = Answer(
            "accept", accept_label(0, card.discards), "The whole batch stays out of gold.", removes=card.discards
        )
    elif ahead.stays_blocked:
        accept = Answer("accept", f"Accept: keep {held} blocked", "A real problem. The snapshot before it stands.")
    elif ahead.shortfall:
        moved = _passing(ahead)
        accept = Answer("accept", f"Accept: wait for the rest{moved}", "The dataset is unfit to use until they come.")
        more.append(WRITE_OFF)
    elif ahead.released:
        accept = Answer("accept", f"Accept: confirm{_passing(ahead)}", "The rows that came are sound.")
    else:
        accept = Answer("accept", "Accept: confirm the problem", "No row changes. It will not count as normal.")
    if ahead.batch_rows and not ahead.withdraws:
        what = "the batch" if len(card.batch_times) == 1 else f"{len(card.batch_times)} batches"
        label = f"Remove {what}: {counted(ahead.batch_rows, 'row')}"
        more.append(Answer("accept", label, "All its rows leave gold.", "remove", removes=ahead.batch_rows))
    return [accept, *_new_normal(detail)], more


WRITE_OFF = Answer("accept", "The rows will never come", "The dataset is fit to use without them.", "write_off")


def _new_normal(detail: CardDetail) -> list[Answer]:
    card, ahead = detail.card, detail.prospects
    if card.tier < 3 or card.written or card.cause in _ALWAYS_FAULTS or not (detail.batch and ahead.can_pass):
        return []
    moved = _passing(ahead)
    return [Answer("reject", f"New normal{moved}", "The change is real, and here to stay.", "new_normal")]


def _load_answers(detail: CardDetail) -> list[Answer]:
    card = detail.card
    answers = [Answer("accept", "It is a snapshot", "Each batch is the whole table.", load="snapshot")]
    if card.columns:
        meaning = f"Newer rows replace older ones by {listed(card.columns)}."
        answers.append(Answer("accept", "It is an upsert", meaning, load="upsert"))
    count = card.anomalous_record_count
    label = f"Duplicate load: remove {counted(count, 'row')}"
    answers.append(Answer("accept", label, "The rows were sent twice.", "remove", removes=count))
    if not card.written:
        answers.append(
            Answer("reject", "They are new rows", "They only look like earlier ones. It is not asked again.")
        )
    return answers
