import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from core.contract import parse_contract
from core.engine.sql import BATCH, HELD, ROW
from core.profiling.dependencies import dependencies
from core.profiling.encoding import encode
from core.profiling.robust import median, quantile
from core.profiling.sample import sample_of
from core.profiling.shape import learn_layout
from core.sources import Column

RNG = np.random.default_rng(0)
N = 600
KINDS = {"i": "integer", "f": "decimal"}


def layout(batches, contract=""):
    frame = pd.concat([one.assign(**{BATCH: n, ROW: 1, HELD: False}) for n, one in enumerate(batches)])
    columns = [Column(name, name, "", KINDS.get(frame[name].dtype.kind, "text"), "") for name in batches[0]]
    numbers = [one.name for one in columns if one.kind != "text"]
    return learn_layout(
        sample_of(pa.table(frame.astype(dict.fromkeys(numbers, float))), columns), parse_contract(contract)
    )


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("x", RNG.lognormal(3, 1, N).round(2), "measure"),
        ("x", RNG.integers(1, 2400, N), "measure"),
        ("total_doses", np.cumsum(np.arange(N) % 7 + 3), "measure"),
        *((name, np.arange(N) % 90 * 977, "identifier") for name in ("SHIPZIP", "custid", "ACCTNUM", "areacode")),
        *((name, np.arange(N) % 90 * 977, "measure") for name in ("PAID", "bid", "TURKEY", "platinum")),
        ("x", RNG.integers(1, 24, N) * 100, "measure"),
        ("x", RNG.poisson(0.2, N), "measure"),
        ("x", RNG.integers(5, 24, N) * 100 + RNG.integers(0, 60, N), "time_of_day"),
        ("x", [f"{hour}:15" for hour in RNG.integers(0, 24, N)], "time_of_day"),
        ("x", 20250300 + RNG.integers(1, 29, N), "time"),
        ("x", RNG.permutation(N) + 5000, "identifier"),
        ("x", RNG.integers(10**10, 10**11, N), "identifier"),
        ("x", [f"AB-{n}" for n in RNG.integers(0, 9000, N)], "identifier"),
        ("x", [f"{n:05}" for n in RNG.integers(0, 99999, N)], "identifier"),
        ("x", RNG.choice(["web", "shop"], N), "category"),
        ("x", [f"{n / 7:.1f}" if n % 5 else "withheld" for n in range(N)], "measure"),
        ("x", [f"a remark on parcel {n}" for n in range(N)], "text"),
        ("billing_country", RNG.integers(1, 200, N), "identifier"),
        ("store", RNG.integers(1, 5000, N), "identifier"),
        ("InvoiceNo", RNG.integers(1, 5000, N), "identifier"),
        ("sales_per_store", RNG.integers(1, 5000, N), "measure"),
        ("number_of_items", RNG.integers(1, 50, N), "measure"),
        ("fiscal_year", RNG.integers(2001, 2025, N), "time"),
    ],
)
def test_a_role_comes_from_the_values_and_last_from_the_name(name, values, role):
    assert layout([pd.DataFrame({name: values})]).roles == {name: role}


def test_the_contract_has_the_first_word():
    table = pd.DataFrame({"store": RNG.integers(1, 5000, N), "x": RNG.integers(1, 5000, N)})
    roles = layout([table], "columns: {store: {role: measure}, x: {role: identifier}}").roles
    assert roles == {"store": "measure", "x": "identifier"}


def test_the_shape_comes_from_whether_things_return():
    def sales(day):
        return pd.DataFrame({"sale": [f"S{day}-{n}" for n in range(30)], "shop": RNG.choice(list("abc"), 30)})

    def totals(day):
        return pd.DataFrame({"shop": list("abcdef"), "sold": np.arange(6) * 900 + day * 40, "staff": RNG.poisson(9, 6)})

    assert layout([sales(day) for day in range(8)]).shape == "log"
    panel = layout([totals(day) for day in range(8)])
    assert (panel.shape, panel.key, panel.roles["sold"], panel.roles["staff"]) == (
        "panel",
        ["shop"],
        "counter",
        "measure",
    )
    assert layout([totals(day) for day in range(8)], "load: snapshot").shape == "snapshot"


def test_one_matrix_covers_lookups_and_curves():
    item, x = RNG.integers(0, 40, N), RNG.normal(size=N)
    codes = [encode(pa.array(values * 1.0))[1] for values in (item, item % 4, x, x**2, RNG.normal(size=N))]
    strengths = dependencies(codes, [False, False, True, True, True]).strengths
    assert {tuple(pair) for pair in np.argwhere(strengths > 0.8).tolist()} == {(0, 1), (2, 3)}


def test_robust_figures_agree_with_numpy():
    values = np.where(RNG.random((9, 50)) < 0.3, np.nan, RNG.normal(size=(9, 50)))
    assert median(values) == pytest.approx(np.nanmedian(values, axis=0))
    assert quantile(values, 0.8, axis=1) == pytest.approx(np.nanquantile(values, 0.8, axis=1))
