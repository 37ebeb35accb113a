"""A card's rows: the flagged ones before and after their fix, examples from a batch, or totals that differ."""

from collections.abc import Sequence
from typing import Any

from core.formatting import counted, number
from core.model.cards import Card
from core.queries.detail import CardDetail, Flaw, ShownRow

from ..markup import Html, icon, joined, table, tag

GROUPS_SHOWN = 200


def card_table(detail: CardDetail) -> Html | None:
    if detail.records:
        return _flagged(detail)
    if groups := detail.card.evidence.get("groups"):
        return _differences(groups)
    return _examples(detail) if detail.examples else None


def _columns(card: Card, shown: Sequence[ShownRow]) -> list[str]:
    """The blamed columns come first, then those that the evidence mentions."""
    present = list(dict.fromkeys(name for record in shown for name in record.cells))
    blamed = [flaw.column for record in shown for flaw in record.flaws if flaw.column]
    named = [name for name in (*card.columns, *card.evidence.get("mentions", ())) if name in present]
    return list(dict.fromkeys([*blamed, *named, *present]))


def _flagged(detail: CardDetail) -> Html:
    card, shown = detail.card, detail.records
    paired = any(record.original for record in shown)
    shown = shown[: max(1, len(shown) // 2)] if paired and len(shown) > 2 else shown
    columns, lines, dated = _columns(card, shown), [], len(card.batch_times) > 1
    for record in shown:
        if record.original:
            lines.append(
                [_place(record.original, "original", dated), *(_cell(record.original, name) for name in columns)]
            )
        together = card.columns if any(flaw.column is None for flaw in record.flaws) else ()
        cells = (_cell(record, name, marked=name in together) for name in columns)
        lines.append([_place(record, "repeat" if record.original else "", dated), *cells])
    total = card.anomalous_record_count
    ranked = ", the likeliest errors" * any(flaw.probability for record in shown for flaw in record.flaws)
    caption = total > len(shown) and tag("p.muted.small", f"{len(shown)} of {counted(total, 'row')}{ranked}")
    return tag("div.records", table(["Row", *columns], lines), caption)


def _examples(detail: CardDetail) -> Html:
    card = detail.card
    columns = _columns(card, [record for group in detail.examples for record in group.records])
    lines = [
        [
            tag("td.muted", group.label, title=f"Row {record.id[1]:,} of batch {record.id[0]}"),
            *(_cell(record, name, marked=group.show_change and name in card.columns) for name in columns),
        ]
        for group in detail.examples
        for record in group.records
    ]
    return tag("div.records", table(["Example", *columns], lines))


def _differences(groups: dict[str, Any]) -> Html:
    def figure(value: Any, absent: str = "none") -> Html:
        exact = f"{value:,.6f}".rstrip("0").rstrip(".") if isinstance(value, int | float) else value
        return tag("td.number", tag("i.muted", absent) if value is None else exact)

    shown = groups["rows"][:GROUPS_SHOWN]
    lines = [
        [one["group"] or "All rows", figure(one["ours"]), figure(one["theirs"]), figure(one["gap"], "")]
        for one in shown
    ]
    header = [", ".join(groups["by"]), *(tag("th.number", name) for name in (groups["ours"], groups["theirs"], "Gap"))]
    caption = groups["count"] > len(shown) and f"The {len(shown)} largest of {number(groups['count'])} gaps"
    return tag("div.records.long", table(header, lines), caption and tag("p.muted.small", caption))


def _place(record: ShownRow, role: str, with_batch: bool) -> Html:
    note = ", ".join(filter(None, [f"of batch {record.id[0]}" * with_batch, role]))
    return tag("td.muted", f"{record.id[1]:,}", note and tag("span.small", f" {note}"), title=f"Batch {record.id[0]}")


def _cell(record: ShownRow, name: str, marked: bool = False) -> Html:
    flaws = [one for one in record.flaws if one.column == name]
    if flaw := next((one for one in flaws if one.action == "set"), next(iter(flaws), None)):
        return tag("td.blamed", before_and_after(flaw), title=flaw.reason)
    value = value_text(record.cells[name]) if name in record.cells else tag("i.muted", "no such column")
    return tag("td", tag("mark", value) if marked else value, title=record.cells.get(name))


def before_and_after(flaw: Flaw) -> Html:
    return replacement(flaw.value, flaw.fix) if flaw.action == "set" else tag("mark", value_text(flaw.value))


def replacement(old: str | None, new: str | None) -> Html:
    return joined([tag("del", value_text(old)), icon("arrow_right_alt"), tag("ins", value_text(new))])


def value_text(text: str | None) -> object:
    return text or tag("i.muted", "missing")
