"""What decisions have done to the monitors' limits, as a replay of each dataset's own history."""

from core import Workspace
from core.model.teaching import Hindsight

from .links import choice, link, show_linked
from .markup import Html, badge, show, tag
from .retrain_actions import panel
from .wording import when

MOST_BATCHES = 6  # that are named, of each kind
MOST_DATASETS = 4  # that are replayed at once


def show_replays(workspace: Workspace) -> None:
    explanation = (
        "A rejected alert widens that figure's limits for its dataset, and a reported miss tightens them, with no "
        "retraining. Here each decided batch is judged again."
    )
    with panel("What decisions have done to the monitors", explanation):
        names = workspace.disputed_datasets()
        if len(names) > MOST_DATASETS:
            names = [choice("Dataset", "replay", names, default=names[0], width=280)]
        replays = {name: workspace.replay_alerts(name) for name in names}
        if told := [_replay(name, replay) for name, replay in replays.items() if replay.sentence]:
            show_linked(tag("div.stack", *told), key="replays")
        else:
            show(tag("p", "There is no rejected alert or reported miss to replay yet."))


def _replay(dataset: str, replay: Hindsight) -> Html:
    unsolved = {
        "Would still alert": [one for one in replay.false_alarms if one.alerts_now],
        "Would be missed": [one for one in (*replay.misses, *replay.incidents) if not one.alerts_now],
    }
    lines = [
        tag(
            "div.line.small",
            badge(label, "warn"),
            *(link("trends", when(one.time), dataset=dataset, batch=one.batch) for one in batches[-MOST_BATCHES:]),
            len(batches) > MOST_BATCHES and tag("span.muted", f"and {len(batches) - MOST_BATCHES:,} earlier"),
        )
        for label, batches in unsolved.items()
        if batches
    ]
    return tag("div", tag("p", tag("strong", f"{dataset}. "), replay.sentence), *lines)
