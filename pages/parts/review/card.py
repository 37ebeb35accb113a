"""A card as a reviewer reads it: what is wrong, why Winnow thinks so, and the records before and after."""

from collections.abc import Sequence
from typing import Any

from core.formatting import counted, listed, percent
from core.model.cards import Card
from core.queries.detail import CardDetail, Flaw, Record

from ..markup import Html, badge, icon, joined, table, tag
from ..wording import found_by, period, severity_badge, spoken

MOST_POINTS = 2


def heading(card: Card) -> Html:
    rows = counted(card.anomalous_record_count, "row") if card.anomalous_record_count else ""
    facts = " · ".join(filter(None, (card.dataset, period(card.batch_times), rows, f"Card {card.id}")))
    status = card.status != "open" and badge(card.status.capitalize(), "good")
    badges = tag("div.line", status, severity_badge(card.severity), badge(spoken(card.cause)), tag("span.muted", facts))
    return tag("div.heading", badges, tag("h2", card.title))


def explanation(detail: CardDetail) -> Html:
    card, evidence = detail.card, detail.card.evidence
    lead, *others = [*detail.reasons[:1], *evidence.get("points", ()), *detail.reasons[1:]] or [""]
    example = "For example: " if detail.records and card.tier < 3 and card.anomalous_record_count > 1 else ""
    why = [
        tag("p", tag("span.muted", example * (not detail.masked)), _sentence(lead)),
        *(tag("p.muted.small", _sentence(point)) for point in others[:MOST_POINTS]),
        evidence.get("why") and tag("p.muted.small", f"The contract says: {evidence['why']}"),
        tag("p.muted.small", found_by(card), _model(evidence.get("model"), card)),
    ]
    fix = _fix(detail)
    return tag(
        "div.facts",
        _fact("search", "Why", why),
        fix and _fact("build", "Fix" if card.fixes or card.discards or detail.renames else "To do", fix),
    )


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
        said.append(f"{percent(model['cause_probability'])} sure of the cause, {spoken(model['cause']).lower()}")
    raised = model.get("raised_severity")
    regraded = (
        f" It was {raised} before the model saw it." if raised in ("high", "low") and raised != card.severity else ""
    )
    return f". Model {model.get('version')}, trained on past decisions, is {listed(said)}.{regraded}" if said else None


def _fix(detail: CardDetail) -> list[Html] | None:
    card = detail.card
    flaws = [flaw for record in detail.records for flaw in record.flaws if flaw.action]
    if not card.fix:
        if card.discards and card.status == "open":
            return [tag("p", f"None is safe to propose, so accepting removes {counted(card.discards, 'row')}.")]
        return None
    sure = [flaw.confidence for flaw in flaws if flaw.confidence is not None]
    support = [
        f"Evidence: {flaw.evidence}"
        for flaw in flaws[:1]
        if flaw.evidence and flaw.evidence not in "".join(detail.reasons)
    ]
    confidence = [f"Confidence {percent(min(sure))}"] if sure else []
    rest = card.fixes and card.discards and f"{counted(card.discards, 'row')} with no fix would be removed"
    notes = " ".join(map(_sentence, filter(None, [*support, *confidence, rest or ""])))
    return [tag("p", _sentence(card.fix)), *([tag("p.muted.small", notes)] if notes else [])]


def records_table(detail: CardDetail) -> Html:
    """The blamed columns come first, then those that the evidence mentions."""
    card, shown = detail.card, detail.records
    present = list(dict.fromkeys(name for record in shown for name in record.cells))
    blamed = [flaw.column for record in shown for flaw in record.flaws]
    named = [name for name in (*card.columns, *card.evidence.get("mentions", ())) if name in present]
    columns = list(dict.fromkeys([*filter(None, blamed), *named, *present]))
    rows = ([_place(record, card), *(_cell(record, name, card) for name in columns)] for record in shown)
    total = card.anomalous_record_count
    caption = total > len(shown) and tag("p.muted.small", f"{len(shown)} of {counted(total, 'row')}, newest first")
    return tag("div.records", table(["Row", *columns], rows), caption)


def _place(record: Record, card: Card) -> Html:
    fixed = any(flaw.action == "set" for flaw in record.flaws) and all(flaw.action != "drop" for flaw in record.flaws)
    goes = card.status == "open" and card.discards and not fixed
    fate = tag("span.goes", icon("delete"), title="Accepting removes this row") if goes else None
    return tag("td.muted", f"{record.id[1]:,} ", fate, title=f"Batch {record.id[0]}")


def _cell(record: Record, name: str, card: Card) -> Html:
    flaw = next((one for one in record.flaws if one.column == name), None)
    if flaw is None:
        together = name in card.columns and any(one.column is None for one in record.flaws)
        value = _value(record.cells.get(name))
        return tag("td", tag("mark", value) if together else value, title=record.cells.get(name))
    return tag("td.blamed", before_and_after(flaw), title=flaw.reason)


def before_and_after(flaw: Flaw) -> Html:
    if flaw.action != "set":
        return tag("mark", _value(flaw.value))
    return joined([tag("del", _value(flaw.value)), icon("arrow_right_alt"), tag("ins", _value(flaw.fix))])


def _value(text: str | None) -> object:
    return text or tag("i.muted", "missing")
