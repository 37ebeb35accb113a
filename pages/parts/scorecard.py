"""A dataset's line on the overview: its state, its score, and six measures with their trends."""

from collections.abc import Sequence

from core.formatting import counted
from core.model.metric_keys import QUALITY
from core.model.uploads import ScanJob
from core.queries.quality import RECENT, Quality

from .links import link
from .markup import Html, Tone, badge, joined, tag
from .wording import SEVERITIES, share, status_badge, when

MOST_REASONS = 3
_WIDTH, _HEIGHT = 100, 26
_LEAST_RANGE = 0.05  # so that a wobble of a tenth of a point looks as small as it is


def scorecard(quality: Quality, named: bool = True) -> Html:
    status, name = quality.status, quality.status.dataset
    cards = [
        link("review", badge(f"{count:,} {severity}", SEVERITIES[severity][1]), dataset=name, severity=severity)
        for severity, count in quality.open_cards.items()
        if count
    ]
    if status.overdue and status.next_due:
        timing = f"A batch was due {when(status.next_due)}"
    else:
        timing = f"Latest batch {when(status.batch_time)}" if status.batch_time else "No batch yet"
    about = tag(
        "div.about",
        named and tag("h2", link("datasets", name, dataset=name)),
        tag("div.line", state_badge(quality), *cards),
        tag("p.muted.small", timing, " · still learning" if status.still_learning else None),
    )
    score = link("trends", _ring(quality.score), style=".score", dataset=name, metric=f"{QUALITY}score")
    unknown = "Learning" if any(one.rows for one in quality.history[-RECENT:]) else "No data"
    measures = (
        link(
            "trends",
            tag("span.muted.small", measure.capitalize()),
            tag("strong", share(value)) if value is not None else tag("span.muted.pending", unknown),
            sparkline([one.scores[measure] for one in quality.history], f"Trend of {measure}"),
            style=f".measure.{_tone(value)}",
            dataset=name,
            metric=QUALITY + measure,
        )
        for measure, value in quality.scores.items()
    )
    why = not status.ok and tag("div.why", *troubles(quality, MOST_REASONS))
    return tag("section.panel.scorecard", score, about, tag("div.measures", *measures), why)


def state_badge(quality: Quality) -> Html:
    if quality.scan:
        return badge("Scanning", "info") if quality.scan.status == "running" else badge("Partly scanned", "warn")
    return status_badge(quality.status) if quality.status.batch else badge("No batch yet")


def troubles(quality: Quality, most: int) -> list[Html]:
    """Why it is not fit to use, each with a link to where that can be mended."""
    name, lines = quality.status.dataset, []
    if job := quality.scan:
        lines.append(tag("p.small", progress_words(job), " ", scan_link(job)))
    for reason in quality.status.reasons[len(lines) :]:  # a scan is the first, and was told in full
        cards = [link("review", f"Card {card}", dataset=name, card=card) for card in reason.cards[:MOST_REASONS]]
        lines.append(tag("p.small", reason.text, *(joined([" ", card]) for card in cards)))
    return lines[:most]


def progress_words(job: ScanJob) -> str:
    so_far = f"{job.done:,} of {counted(job.total, 'batch', 'batches')}"
    if job.status == "running":
        return f"{job.file} is being scanned" + (f": {so_far}." if job.total else ".")
    return f"The scan of {job.file} stopped" + (f" after {so_far}." if job.total else ".")


def scan_link(job: ScanJob) -> Html:
    return link("upload", "See the scan", dataset=job.dataset, scan=job.id)


def _tone(value: float | None) -> Tone:
    return "plain" if value is None else "good" if value >= 0.95 else "warn" if value >= 0.8 else "bad"


def _ring(score: float | None) -> Html:
    filled = f"--filled: {(score or 0) * 360:.1f}deg"
    return tag(
        f"span.ring.{_tone(score)}", tag("strong", share(score).rstrip("%")), tag("small", "score"), style=filled
    )


def sparkline(values: Sequence[float | None], label: str) -> Html:
    """Of shares, with 100% at the top."""
    known = [value for value in values if value is not None]
    known = known * 2 if len(known) == 1 else known
    span = max(_LEAST_RANGE, 1 - min(known, default=1))
    points = " ".join(
        f"{place * _WIDTH / (len(known) - 1):.1f},{2 + (1 - value) / span * (_HEIGHT - 6):.1f}"
        for place, value in enumerate(known)
    )
    shapes = [tag("polygon", points=f"0,{_HEIGHT} {points} {_WIDTH},{_HEIGHT}"), tag("polyline", points=points)]
    size = {"viewBox": f"0 0 {_WIDTH} {_HEIGHT}", "preserveAspectRatio": "none"}
    return tag("svg.sparkline", *(shapes if known else ()), role="img", aria_label=label, **size)
