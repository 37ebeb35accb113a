"""Mistakes of the kinds that people and exports make, planted in a clean table."""

import random
import re
from datetime import date

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def typo(rng, value):
    at, letter = rng.randrange(len(value)), rng.choice("abcdeghilmnorstu")
    head, own, following, tail = value[:at], value[at], value[at + 1 : at + 2], value[at + 2 :]
    return (
        head + rng.choice([following, letter + own + following, following + own, letter + following]) + tail
    ).strip()


def capitals(rng, value):
    return rng.choice([value.upper(), value.lower()])


def placeholder(rng, value):
    return rng.choice(["?", "-", "unknown", "TBD", "missing"])


def unit(rng, value):
    return rng.choice([f"{value} kg", f"{value} KG", f"{value}kg"])


def number_format(rng, value):
    return value.replace(".", ",") if "." in value else f"{int(value):,}"


def date_format(rng, value):
    return date.fromisoformat(value).strftime(rng.choice(["%d %b %Y", "%Y/%m/%d", "%B %d, %Y"]))


def blank(rng, value):
    return ""


def plant(clean, share, seed):
    """A copy of the columns in which about `share` of the cells are wrong. The first column is left alone."""
    rng, names = random.Random(seed), list(clean)
    dirty = {name: list(cells) for name, cells in clean.items()}
    for place, name in enumerate(names[1:], 1):
        filled = [row for row, value in enumerate(clean[name]) if value]
        mistakes = _mistakes_for(clean, name)
        after = names[place + 1] if place + 1 < len(names) and typo in mistakes else None
        for row in rng.sample(filled, int(share * len(filled))):
            if dirty[name][row] != clean[name][row]:
                continue
            if after and clean[after][row] and rng.random() < 0.1:
                dirty[name][row], dirty[after][row] = f"{clean[name][row]} {clean[after][row]}", ""
            else:
                dirty[name][row] = rng.choice(mistakes)(rng, clean[name][row])
    return dirty


def _mistakes_for(clean, name):
    values = [value for value in clean[name] if value]
    if all(map(_NUMBER.fullmatch, values)):
        mistakes = [placeholder, unit, number_format]
    else:
        mistakes = [placeholder, date_format] if all(map(_DAY.fullmatch, values)) else [placeholder, typo, capitals]
    if any(other != name and _decides(clean[other], clean[name]) for other in clean):
        mistakes += [blank, lambda rng, value: rng.choice(values)]
    return mistakes


def _decides(keys, values):
    if any("." in key for key in keys):
        return False  # an amount is no key
    return len(set(zip(keys, values, strict=True))) == len(set(keys)) < len(keys) / 3 and len(set(values)) > 1
