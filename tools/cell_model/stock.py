"""Real words, names and tables, from the project and its dependencies."""

import csv
import gzip
import re
from functools import cache
from importlib.resources import files
from pathlib import Path

import pycountry

from core.profiling.words import listed_words

ROOT = Path(__file__).parents[2]


@cache
def words():
    return [word for word in listed_words() if word.islower() and 3 <= len(word) <= 11 and word.isascii()]


@cache
def short_words():
    """Everyday words are mostly short and uninflected."""
    return [word for word in words() if len(word) <= 7 and not word.endswith(("s", "ed", "ing", "ly", "er"))]


@cache
def names():
    return [word for word in listed_words() if word[0].isupper() and len(word) >= 3 and not word.isupper()]


@cache
def places():
    return sorted({place.name for place in pycountry.subdivisions})


@cache
def foreign_words():
    """Real names that no English word list has."""
    found = " ".join([*places(), *(language.name for language in pycountry.languages)])
    return sorted(set(re.findall(r"\b[A-Z][a-z]{3,}\b", found)).difference(names()))


@cache
def lists():
    """Lists of real things, each with its own near twins."""
    with (ROOT / "data/airports.csv").open(newline="", encoding="utf-8") as file:
        airports = list(csv.DictReader(file))
    return [
        [airport["name"] for airport in airports],
        [airport["faa"] for airport in airports],
        places(),
        sorted(place.code for place in pycountry.subdivisions),
        sorted({place.type for place in pycountry.subdivisions}),
        sorted(place.code[3:] for place in pycountry.subdivisions.get(country_code="US")),
        sorted(place.name for place in pycountry.subdivisions.get(country_code="US")),
        sorted(place.name for place in pycountry.subdivisions.get(country_code="GB")),
        *([getattr(one, key) for one in pycountry.countries] for key in ("name", "alpha_2", "alpha_3")),
        *([getattr(one, key) for one in pycountry.currencies] for key in ("name", "alpha_3")),
        [one.name for one in pycountry.languages],
        [one.name for one in pycountry.scripts],
    ]


@cache
def real_tables():
    """Plotly's example tables, as columns of text."""
    tables = []
    for name in ("carshare", "election", "experiment", "gapminder", "iris", "stocks", "tips", "wind"):
        text = gzip.decompress((files("plotly") / f"package_data/datasets/{name}.csv.gz").read_bytes()).decode()
        tables.append([list(cells) for _, *cells in zip(*csv.reader(text.splitlines()), strict=True)])
    return tables
