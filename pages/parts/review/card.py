"""A card as a reviewer reads it: what is wrong, why Winnow thinks so, the fix, and where its rows are."""

from collections.abc import Sequence
from typing import Any

from core.formatting import counted, day, listed, percent
from core.model.cards import Card, Decision
from core.queries.detail import CardDetail

from ..markup import Html, badge, icon, joined, tag
from ..wording import GOLD, card_cause, cause_words, found_by, period, severity_badge, when
from .choices import why_no_pass
from .tables import replacement, value_text

MOST_POINTS = 2
MOST_UNFOLDED = 6  # replacements; a longer list opens on a click


def heading(card: Card, decided: Decision | None = None) -> Html:
    count = card.anomalous_record_count if card.type == "record" or card.fixes or card.discards else 0
    facts = (card.dataset, period(card.batch_times), count and counted(count, "row"), f"Card {card.id}")
    badges = tag(
        "div.line",
        card.status != "open" and badge(decided.action if decided else card.status.capitalize(), "good"),
        severity_badge(card.severity),
        badge(card_cause(card)),
        card.status == "open" and card.assignee and badge(f"Assigned to {card.assignee}", "info"),
        card.snoozed_until and badge(f"Snoozed until {when(card.snoozed_until)}", "info"),
        tag("span.muted", " · ".join(map(str, filter(None, facts)))),
    )
    return tag("div.heading", badges, tag("h2", card.title), data_card=card.id)


def explanation(detail: CardDetail) -> Html:
    card, evidence = detail.card, detail.card.evidence
    lead, *others = [*detail.reasons[:1], *evidence.get("points", ()), *detail.reasons[1:]] or [""]
    if detail.latest:
        opening = f"On {day(min(card.batch_times))}: "
        others = [*others[: MOST_POINTS - 1], f"On {day(detail.latest[0])}: {detail.latest[1]}"]
    else:
        opening = "For example: " * (bool(detail.records) and card.tier < 3 and card.anomalous_record_count > 1)
    if not (detail.latest or detail.has_rows) and len(days := list(dict.fromkeys(map(day, card.batch_times)))) > 1:
        others = [f"It happened on {listed(days, 5)}", *others]
    pattern = evidence.get("pattern")
    why = [
        tag("p", tag("span.muted", opening * (not detail.masked)), _sentence(lead)),
        *(tag("p.muted.small", _sentence(point)) for point in others[:MOST_POINTS]),
        evidence.get("why") and tag("p.muted.small", _sentence(f"The contract says: {evidence['why']}")),
        tag(
            "p.muted.small",
            found_by(card),
            _model(evidence.get("model"), card),
            title=pattern and f"Pattern: {pattern}",
        ),
    ]
    fixing = card.fixes or detail.prospects.repeats or detail.prospects.withdraws or detail.prospects.renames
    fix, place = _fix(detail), card.status == "open" and _whereabouts(detail)
    return tag(
        "div.facts",
        _fact("search", "Why", why),
        _fact("build", "Fix" if fixing else "To do", fix) if fix else None,
        _fact("inventory_2", "Rows", [tag("p", place, " ", tag("span.muted.small", GOLD))]) if place else None,
    )


def _whereabouts(detail: CardDetail) -> str | None:
    card, count = detail.card, detail.card.anomalous_record_count
    if card.held:
        whole = "The whole batch is blocked: " * detail.prospects.blocks
        waiting = f"{whole}{counted(card.held, 'row')} wait{'s' * (card.held == 1)} in quarantine, out of gold."
        rest = f"It only flags the other {count - card.held:,}." if detail.has_rows and count > card.held else None
        return " ".join(filter(None, (waiting, rest, why_no_pass(detail))))
    if detail.has_rows:
        return "Flagged only: this card keeps no row out of gold."
    return "This card keeps no row out of gold." if detail.batch else None


def _fact(symbol: str, label: str, parts: Sequence[object]) -> Html:
    return joined([tag("div.label", icon(symbol), label), tag("div", *filter(None, parts))])


def _sentence(text: str) -> str:
    """Its first letter stays as it is, since it may be a column's name."""
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def _model(model: dict[str, Any] | None, card: Card) -> str | None:
    if not model:
        return None
    said = []
    if model.get("probability") is not None:
        said.append(f"{percent(model['probability'])} sure that it is a real problem")
    if model.get("cause") and model.get("cause_probability") is not None:
        said.append(f"{percent(model['cause_probability'])} sure of the cause, {cause_words(model['cause']).lower()}")
    raised = model.get("raised_severity")
    regraded = (
        f" It was {raised} before the model saw it." if raised in ("high", "low") and raised != card.severity else ""
    )
    return f". Model {model.get('version')}, trained on past decisions, is {listed(said)}.{regraded}" if said else None


def _fix(detail: CardDetail) -> list[Html]:
    card = detail.card
    flaws = [flaw for record in detail.records for flaw in record.flaws if flaw.action]
    if not card.fix:
        asked = detail.has_rows and card.status == "open" and not detail.masked
        return [tag("p", "Winnow cannot tell what is right here, so it proposes no fix."), *_values(detail)] * asked
    sure = [flaw.confidence for flaw in flaws if flaw.confidence is not None]
    notes = [
        f"Evidence{f' for {one.value}' * bool(one.value and detail.replaced > 1)}: {one.evidence}"
        for one in flaws[:1]
        if one.evidence and one.evidence not in "".join(detail.reasons)
    ]
    if card.fixes and sure and len(sure) == len(flaws):
        notes.append(f"Confidence {percent(min(0.99, *sure))}")
    if card.fixes and (unfixed := detail.prospects.unfixed):
        notes.append(f"{counted(unfixed, 'row')} {'has' if unfixed == 1 else 'have'} no fix")
    remarks = [tag("p.muted.small", " ".join(map(_sentence, notes)))] if notes else []
    return [tag("p", _sentence(card.fix)), *(_replacements(detail) if card.status == "open" else ()), *remarks]


def _replacements(detail: CardDetail) -> list[Html]:
    """Every replacement that accepting approves."""
    fixed = [one for one in detail.values if one.fixed]
    if len(fixed) < 2:
        return []
    named = len({one.column for one in fixed}) > 1
    items = [_item(named and f"{one.column} ", replacement(one.value, one.fix), rows=one.rows) for one in fixed]
    return [_folded(items, detail.replaced, "replacements")]


def _values(detail: CardDetail) -> list[Html]:
    """Every value that adding to a list approves."""
    items = [_item(tag("mark", value_text(one.value)), rows=one.rows) for one in detail.values]
    return [_folded(items, detail.distinct, "values")] if detail.prospects.allowable else []


def _item(*parts: object, rows: int) -> Html:
    return tag("span.blamed", *parts, rows > 1 and tag("span.muted.small", f" {counted(rows, 'row')}"))


def _folded(items: Sequence[Html], total: int, noun: str) -> Html:
    if total <= MOST_UNFOLDED:
        return tag("div.changes", *items)
    rest = total > len(items) and tag(
        "p.muted.small", f"These are the {len(items)} commonest. Single rows has them all."
    )
    return tag("details", tag("summary", f"See the {total:,} {noun}"), tag("div.changes", *items), rest)
