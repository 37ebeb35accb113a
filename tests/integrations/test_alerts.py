import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from core.integrations import announcing
from tests.support.examples import blocks, everything_stored, run_shell
from tests.support.programs import ROOT, WINNOW
from tests.support.servers import accept, mail_server, wait_for, web_server

TOKEN, VALUE = "t0ken-in-the-path", "private-cell"
RULES = {"owner": "payments@example.com", "columns": {"code": {"allowed": ["ok"]}}}


@pytest.fixture
def hook(monkeypatch):
    with web_server() as server:
        monkeypatch.setenv("WINNOW_ALERT_URL", f"json://127.0.0.1:{server.port}/{TOKEN}")
        yield server


@pytest.fixture
def scan(workspace, write):
    """Scans a batch in which each of these columns raises a high card."""

    def scanned(*columns, dataset="orders", at=None, **settings):
        rows = "\n".join(",".join([cell] * len(columns)) for cell in ("ok", f"{VALUE}{at or ''}"))
        contract = {"columns": {name: {"allowed": ["ok"]} for name in columns}} | settings
        return workspace.scan(write("batch.csv", f"{','.join(columns)}\n{rows}\n"), dataset, contract, at)[0]

    return scanned


def titles(hook):
    return [request.body["title"] for request in hook.accepted]


def test_the_pages_example(hook, tmp_path, write, workspace):
    write("orders.csv", f"code\nok\n{VALUE}\n")
    write("orders.yaml", "owner: payments@example.com\ncolumns: {code: {allowed: [ok]}}")
    with mail_server() as (port, mails):
        swaps = {
            "mail.example.com?": f"127.0.0.1:{port}?smtp=127.0.0.1&mode=insecure&",
            "jsons://hooks.example.com/winnow": f"json://127.0.0.1:{hook.port}/{TOKEN}",
        }
        done = run_shell(blocks("alerts.md", "sh", swaps)[0], tmp_path)
    ((recipients, mail),), (posted,) = mails, hook.accepted
    assert recipients == ["payments@example.com"]
    assert mail["Subject"] == posted.body["title"] == "[high] orders: invalid value in code"
    for text in (mail.get_body().get_content(), posted.body["message"]):
        assert "https://winnow.example.com/review?card=1" in text
        assert VALUE not in text
    assert TOKEN.encode() not in everything_stored(workspace) + (done.stdout + done.stderr).encode()


def test_a_growing_card_is_sent_once_and_a_low_one_never(hook, scan, workspace, write):
    assert scan("code", at="2025-03-04").cards == scan("code", at="2025-03-05").cards
    (low,) = workspace.scan(write("big.csv", "code\n" + "ok\n" * 99 + "no\n"), contract=RULES)
    assert low.cards
    assert len(hook.accepted) == 1


def test_an_outage_fails_no_scan_and_loses_no_alert(hook, scan, workspace, caplog):
    tries = []
    hook.answer = lambda request: tries.append(request) or (503, b"")
    first, *_ = scan("a", "b", "c").cards
    assert len(tries) == 1
    assert "Could not send 3 alerts" in caplog.text
    assert TOKEN not in caplog.text
    workspace.decide("reject", first)
    hook.answer = accept
    workspace.monitor()
    workspace.monitor()
    assert [title[-1] for title in sorted(titles(hook))] == ["b", "c"]


def test_an_alert_outlives_a_crash_after_the_commit(hook, scan, workspace, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(announcing, "release_orphans", lambda *arguments: sys.exit())
        scan("code")
    assert not hook.accepted
    workspace.monitor()
    assert len(hook.accepted) == 1


def test_the_store_is_free_while_an_alert_is_sent(hook, scan, workspace):
    hook.answer = lambda request: (200, len(workspace.cards()))
    scan("code")
    assert len(hook.accepted) == 1


def test_past_the_budget_comes_one_digest_and_critical_cards_still_go(hook, scan, workspace):
    now = datetime.now(UTC)
    if (now + timedelta(minutes=2)).date() != now.date():
        pytest.skip("the budget's day is about to end")
    scan(*"abcdefghijkl")
    assert titles(hook)[10:] == ["Digest: 2 cards beyond the daily budget"]
    assert f"orders: 1 row held, since {now:%Y-%m-%d}" in hook.accepted[-1].body["message"]
    scan("m", dataset="other", min_rows=5)
    assert [title.split(":")[0] for title in titles(hook)[11:]] == ["[critical] other"]
    workspace.monitor(now + timedelta(days=1))
    workspace.monitor(now + timedelta(days=2))
    assert titles(hook)[12:] == ["Digest: 1 card beyond the daily budget"]
    assert VALUE not in repr(hook.accepted)


def test_each_owner_has_a_route(hook, scan, monkeypatch):
    monkeypatch.setenv("WINNOW_ALERT_URL_RISK_TEAM", f"json://127.0.0.1:{hook.port}/risk")
    scan("code", owner=["risk team", "ana", "bob"])
    assert sorted(request.path for request in hook.accepted) == ["/risk", f"/{TOKEN}"]


def test_an_owner_who_cannot_be_reached_is_named(scan, monkeypatch, caplog):
    with mail_server() as (port, mails):
        address = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&mode=insecure&from=winnow@example.com&to={{owner}}"
        monkeypatch.setenv("WINNOW_ALERT_URL", address)
        scan("code", owner=["risk team", "ana@example.com"])
        monkeypatch.setenv("WINNOW_ALERT_URL", f"{address}@example.com")
        scan("code", dataset="second", owner="bob")
        monkeypatch.delenv("WINNOW_ALERT_URL")
        monkeypatch.setenv("WINNOW_ALERT_URL_ANA_EXAMPLE_COM", address)
        scan("code", dataset="third", owner=["ana@example.com", "eve@example.com"])
    assert [recipients for recipients, _ in mails] == [["ana@example.com"], ["bob@example.com"], ["ana@example.com"]]
    no_mail, no_route = caplog.messages
    assert "owner risk team: that is no mail address" in no_mail
    assert "set WINNOW_ALERT_URL_EVE_EXAMPLE_COM" in no_route


def test_flagged_rows_are_not_called_held(hook, scan, monkeypatch):
    scan("code")
    scan("code", dataset="watched", hold="none")
    held, flagged = (request.body["message"] for request in hook.accepted)
    assert "Rows: 1 (1 held by this card)" in held
    assert "Rows: 1 (none held by this card)" in flagged
    monkeypatch.setenv("WINNOW_ALERT_BUDGET", "0")
    scan("other", dataset="also watched", hold="none")
    assert re.findall("(.*): .* held, since", hook.accepted[-1].body["message"]) == ["orders"]


def test_a_snoozed_card_waits_and_an_assigned_one_goes_to_its_assignee(hook, scan, workspace, monkeypatch):
    monkeypatch.delenv("WINNOW_ALERT_URL")
    (card,) = scan("code", owner=["ana", "bob"]).cards
    workspace.assign(card, "Bob")
    workspace.snooze(card, datetime.now(UTC) + timedelta(days=2))
    monkeypatch.setenv("WINNOW_ALERT_URL", f"json://127.0.0.1:{hook.port}/{{owner}}")
    workspace.monitor()
    assert not hook.accepted
    workspace.snooze(card, None)
    workspace.monitor()
    (sent,) = hook.accepted
    assert sent.path == "/bob"
    assert "Assigned to: Bob" in sent.body["message"]


def test_waiting_alerts_follow_what_becomes_of_their_datasets(hook, scan, workspace):
    hook.answer = lambda request: (503, b"")
    *_, wrong = (scan("code", dataset=name) for name in ("old", "deleted", "wrong"))
    workspace.rename("old", "new")
    workspace.delete("deleted", lambda plan: True)
    workspace.remove_batch("wrong", wrong.batch)
    hook.answer = accept
    workspace.monitor()
    assert titles(hook) == ["[high] new: invalid value in code"]


def test_metrics_and_reconciliations_are_named_without_their_figures(hook, workspace, write):
    write("ledger.csv", f"shop,total\n{VALUE},1\n")
    metrics = """metrics:
      - {name: revenue, sql: sum(total), by: shop, max: 5}
      - {name: ledger total, sql: sum(total), by: shop, equals: {source: ledger.csv}}"""
    workspace.scan(write("orders.csv", f"shop,total\n{VALUE},7654\n"), contract=write("orders.yaml", metrics))
    sent = dict(zip(titles(hook), (request.body["message"] for request in hook.accepted), strict=True))
    assert sorted(sent) == ["[high] orders: ledger total does not match", "[high] orders: revenue is past its limit"]
    assert "Groups that differ: 1" in sent["[high] orders: ledger total does not match"]
    assert not re.search(f"{VALUE}|7,?654", repr(sent))


def test_an_outage_of_the_source_is_called_one(hook, workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE orders (id INTEGER); INSERT INTO orders VALUES (1)")
    workspace.add(tmp_path / "shop.db")
    (tmp_path / "shop.db").unlink()
    workspace.run()
    assert titles(hook) == ["[high] orders: the source cannot be read"]
    assert "Rows" not in hook.accepted[0].body["message"]


def test_a_backfill_alerts_nobody_but_its_next_day_does(hook, workspace, write):
    history = "day,code\n2025-03-03,no\n2025-03-04,no\n2025-03-06,no\n"
    contract = RULES | {"expect_every": "1d"}
    workspace.scan(write("orders.csv", history), contract=contract, batch_by="day")
    workspace.monitor(datetime(2025, 3, 6, 12, tzinfo=UTC))
    assert {card.cause for card in workspace.cards() if card.severity == "high"} >= {"invalid_value", "missing_batch"}
    assert not hook.accepted
    workspace.scan(write("orders.csv", history + "2025-03-07,no\n"), batch_by="day")
    assert "[high] orders: invalid value in code" in titles(hook)


def test_a_muted_workspace_such_as_the_demos_sends_nothing(hook, scan, workspace):
    with workspace._store.muted():
        assert scan("code").cards
    assert not hook.accepted


def test_a_missing_extra_is_a_warning(hook, scan, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert scan("code").cards
    assert 'pip install ".[alerts]"' in caplog.text


def test_a_running_monitor_reports_an_overdue_batch(hook, workspace, write):
    def fall_behind(dataset):
        hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=3)
        workspace.scan(write(f"{dataset}.csv", "id\n1\n"), contract={"expect_every": "1h"}, at=hour)
        wait_for(lambda: f"[high] {dataset}: missing batch" in titles(hook))

    command = [*WINNOW, "--workspace", workspace.folder, "monitor", "--every", "0.5s"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as monitor:
        try:
            fall_behind("first")
            fall_behind("second")
        finally:
            monitor.terminate()
    assert (monitor.returncode, len(hook.accepted)) == (0, 2)


def test_a_plain_scan_loads_no_integration(tmp_path, write):
    script = f"""import sys; from core import Workspace
Workspace({str(tmp_path / "w")!r}).scan({str(write("o.csv", "code" + os.linesep + "no"))!r}, contract={RULES})
print({{"apprise", "requests", "confluent_kafka", "prefect", "deltalake", "adbc_driver_manager"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "set()"
