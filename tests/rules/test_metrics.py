"""A contract's metrics: their values, their limits and their history."""

import numpy as np
import pandas as pd
import pytest

from core import User, WinnowError, Workspace
from core.contract import as_contract
from core.detectors.rules import aggregates
from core.engine.sql import ROW, connect
from core.errors import ContractError
from core.model.rows import read_rows, unstored
from core.pipeline.metrics import watched_values
from core.sources import open_source, read_columns
from tests.support.datasets import Dataset

SALES = "region,total,refunded\nwest,10,true\nwest,30,false\neast,0.1,false\neast,0.2,false\n,5,false\n"


def measured(table, **metric):
    contract, con = as_contract({"metrics": [{"name": "m", **metric}]}), connect()
    source = open_source(con, table, contract.read)
    columns = read_columns(con, source.relation, source.columns, contract)
    return watched_values(contract, read_rows(con, unstored(source.relation), columns))["m"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(200) < 0.1, np.nan, rng.integers(1, 50, 200))
    return pd.DataFrame({"g": rng.choice(["a", "b", "c"], 200), "x": values, "ok": rng.random(200) < 0.3})


@pytest.fixture
def in_pieces(monkeypatch):
    """Each third of the rows meets the query alone, as it would on a cluster."""

    def partial_aggregates(con, relation, query):
        whole = query()
        return "({})".format(" UNION ALL ".join(whole.replace("WHERE", f"WHERE {ROW} % 3 = {n} AND") for n in range(3)))

    monkeypatch.setattr(aggregates, "partial_aggregates", partial_aggregates)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("sum(x)", lambda rows: rows.x.sum()),
        ("avg(X) * 2", lambda rows: rows.x.mean() * 2),
        ("avg(ok)", lambda rows: rows.ok.mean()),
        ("count_if(ok) / count(*)", lambda rows: rows.ok.mean()),
        ("max(x) - min(x) + count(x)", lambda rows: rows.x.max() - rows.x.min() + rows.x.count()),
    ],
)
def test_a_metric_agrees_with_pandas_whole_or_in_pieces(request, table, sql, expected, split):
    if split:
        request.getfixturevalue("in_pieces")
    found, chosen = measured(table, sql=sql, by="g", where="g <> 'c'"), table[table.g != "c"]
    assert (found["value"], found["rows"]) == (pytest.approx(expected(chosen)), len(chosen))
    assert found["segments"] == {g: [pytest.approx(expected(rows)), len(rows)] for g, rows in chosen.groupby("g")}
    assert found["additive"] == (sql == "sum(x)")


@pytest.mark.parametrize(("sql", "name"), [("median(x)", "median"), ("count(DISTINCT g)", r"count\(DISTINCT")])
def test_what_does_not_add_up_over_pieces_is_refused_on_a_cluster(request, table, sql, name):
    assert measured(table, sql=sql)["value"] in (table.x.median(), 3)
    request.getfixturevalue("in_pieces")
    with pytest.raises(ContractError, match=f"'m' cannot run: {name}.* on Spark"):
        measured(table, sql=sql)


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ({"sql": "avg(refunded)", "max": 0.2}, None),
        ({"sql": "avg(refunded)", "less_than": 0.2}, "m is 0.2, which is not less than 0.2"),
        ({"sql": "sum(total::DOUBLE)", "where": "region = 'east'", "max": 0.3}, None),
        ({"sql": "sum(total) FILTER (NOT refunded)", "max": 35.29}, "m is 35.3, which is above the maximum of 35.29"),
        ({"sql": "sum(total)", "by": "region", "min": 1}, "m is 0.3 where region is east, which is below the minimum"),
        ({"sql": "count(*)", "by": "region", "min": 2}, "m is 1 where region is missing"),
        ({"sql": "count(*)", "where": "total > 99", "min": 1}, "m is 0, "),
        ({"sql": "avg(total)", "where": "total > 99", "min": 1}, None),
        ({"sql": "sum(region::INTEGER)", "min": 1}, None),
    ],
)
def test_check_runs_a_metrics_limits(workspace, write, metric, reason):
    report = workspace.check(write("in.csv", SALES), {"metrics": [{"name": "m", **metric}]})
    assert [(one.rule, one.reason[: len(reason)]) for one in report.failures] == [("metric", reason)] * bool(reason)


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ({"sql": "total"}, "total is outside any aggregate"),
        ({"sql": "1"}, "no aggregate"),
        ({"sql": "sum(sum(total))"}, "inside another"),
        ({"sql": "max(region)"}, "gives a number"),
        ({"sql": "len(list(total))"}, "list is not an aggregate that a metric may use"),
        ({"sql": "sum(total) + (SELECT 1)"}, "subquery"),
        ({"sql": "sum(total * random())"}, "depends on more than the row"),
        ({"sql": "sum(total) FROM range(3)"}, "more than an expression"),
        ({"sql": "sum(totl)"}, "names totl, which is not a column"),
        ({"sql": "sum(total)", "by": "regoin"}, "names regoin"),
        ({"sql": "sum(total)", "within": 1}, "add equals"),
        ({"sql": "sum(total)", "equals": {"dataset": "x", "sql": "sum(a) + (SELECT 1)"}}, "subquery"),
        ({"sql": "sum(total)", "equals": {"dataset": "x", "by": "a"}}, "same number of columns"),
        ({"sql": "sum(total)", "equals": {"source": "postgresql://a:b@c/d", "table": "t"}}, "password"),
    ],
)
def test_a_bad_metric_is_refused(workspace, write, metric, cause):
    with pytest.raises(ContractError, match=cause):
        workspace.check(write("in.csv", SALES), {"metrics": [{"name": "m", "max": 1, **metric}]})


@pytest.mark.parametrize(("blocking", "gold"), [("false", 5), ("true", 0)])
def test_a_metric_past_its_limit_holds_its_batch_only_if_it_blocks(workspace, blocking, gold):
    contract = f"metrics: [{{name: refunds, sql: avg(refunded), max: 0.1, blocking: {blocking}}}]"
    data = Dataset(workspace, contract)
    assert (data.scan(SALES).gold, data.card("metric").title) == (gold, "refunds is above the maximum of 0.1")
    if not gold:
        assert (data.recheck(contract.replace("0.1", "0.5")).released, data.open_rules()) == (5, [])


def test_a_metric_from_a_form_has_its_history_at_once(workspace):
    data = Dataset(workspace, "owner: o@example.com  # ours\n")
    data.scan("region\nwest\n")
    data.scan(SALES)
    data.scan(SALES.replace("30", "70"))
    owner = Workspace(workspace.folder, User("o@example.com", "owner"))
    forms = {
        ("sum", "total", "region"): [None, 45.3, 85.3],
        ("mean", "Total"): [None, 9.06, 17.06],
        ("count",): [1, 5, 5],
        ("count", "region", None, "we'st"): [0, 0, 0],
        ("share", "refunded", None, "true"): [None, 0.2, 0.2],
        ("share", "region"): [1, 0.8, 0.8],
    }
    for number, (form, values) in enumerate(forms.items()):
        key = owner.add_metric("d", f"m: {number}", *form)
        assert [one.value for one in workspace.series("d", key).points] == pytest.approx(values)
    assert workspace.contract("d").text.startswith("owner: o@example.com  # ours\nmetrics:\n")
    for form, cause in (
        (("m: 0", "count"), "Two metrics"),
        (("n", "sum", "z"), "no column"),
        (("n", "sum", "region"), "sum"),
    ):
        with pytest.raises(ContractError, match=cause):
            owner.add_metric("d", *form)
    with pytest.raises(WinnowError, match="owner"):
        Workspace(workspace.folder, User("v@example.com", "viewer")).add_metric("d", "n", "count")
    assert len(workspace.contract("d").metrics) == len(forms)


def test_a_day_of_junk_leaves_a_watched_metric_out_and_is_still_stored(workspace, write, caplog):
    data, junk = Dataset(workspace, "metrics: [{name: m, sql: sum(total)}]"), "id,total\n1,a\n2,b\n3,c\n"
    data.scan(SALES)
    assert data.scan(junk).rows == 3
    assert "'m' cannot run" in caplog.text
    with pytest.raises(ContractError, match="'m' cannot run"):
        workspace.check(write("junk.csv", junk), data.contract)
