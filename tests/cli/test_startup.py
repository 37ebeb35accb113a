"""The command's own process scans a file without pandas, and finds just what the library does."""

import subprocess
from datetime import date, timedelta

import numpy as np
import pandas as pd

from core import Workspace
from tests.support.programs import WINNOW, winnow


def findings(folder):
    return [(one.row, one.column, one.value, one.reason) for one in Workspace(folder).anomalies()]


def test_a_backfill_of_a_panel_imports_no_pandas(tmp_path):
    rng, lines = np.random.default_rng(0), ["day,shop,sales"]
    for day, shop in np.ndindex(9, 40):
        sales = (shop + 5) * rng.normal(10, 0.2) * (100 if (day, shop) == (8, 3) else 1)
        lines.append(f"{date(2025, 3, 1) + timedelta(day)},S{shop:02},{sales:.2f}")
    (source := tmp_path / "sales.csv").write_text("\n".join(lines))
    python, *program = WINNOW
    command = [python, "-X", "importtime", *program, "scan", source, "--batch-by", "day", "--workspace", tmp_path / "a"]
    imported = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert ("pyarrow.compute" in imported, "pandas.core" in imported) == (True, False)
    Workspace(tmp_path / "b").scan(source, batch_by="day")
    assert [one[:2] for one in findings(tmp_path / "a")] == [(324, "sales")]
    assert findings(tmp_path / "a") == findings(tmp_path / "b")


def test_nanoseconds_and_pandas_own_types_are_read_all_the_same(tmp_path):
    months = pd.PeriodIndex(["2025-01", None, "2025-03"], freq="M")
    frame = pd.DataFrame({"at": pd.to_datetime([1, 2, None]), "took": pd.to_timedelta([1, None, 3]), "month": months})
    frame.to_parquet(tmp_path / "d.parquet")
    assert winnow(tmp_path, "scan", "d.parquet", env={"WINNOW_STRICT": "1"}).returncode == 0
    Workspace(tmp_path / "b").scan(tmp_path / "d.parquet")
    pd.testing.assert_frame_equal(*(Workspace(tmp_path / name).rows("d") for name in ("workspace", "b")))
