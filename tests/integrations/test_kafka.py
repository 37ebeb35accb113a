import json
import os
import select
import subprocess
import sys
from decimal import Decimal

import pytest

from core import WinnowError
from core.integrations import kafka, streaming
from tests.support.databases import gold_of
from tests.support.examples import blocks, run_shell
from tests.support.kafka import Broker
from tests.support.programs import ROOT, WINNOW, free_port
from tests.support.servers import wait_for


@pytest.fixture(scope="module")
def broker():
    return Broker()


@pytest.fixture
def topic(broker, monkeypatch):
    monkeypatch.setenv("WINNOW_KAFKA_BOOTSTRAP_SERVERS", broker.address)
    return broker.topic()


def records(ids):
    return [json.dumps({"id": one}) for one in ids]


def caught_up(workspace, topic, **options):
    return list(workspace.stream(topic, "events", until_caught_up=True, **options))


def test_the_pages_example(broker, topic, tmp_path, write, workspace):
    alerts = broker.topic()
    swaps = {"kafka.example.com:9092": broker.address, "stream payments": f"stream {topic}", "data-alerts": alerts}
    write("payments.yaml", blocks("kafka.md", "yaml", swaps)[0])
    broker.send(topic, ['{\n  "amount": 12345678901234567.891\n}', '{"amount": -4242}'])
    assert "1 row in gold, 1 in quarantine" in run_shell(blocks("kafka.md", "sh", swaps)[0], tmp_path).stdout
    assert list(workspace.rows(topic)["amount"]) == [Decimal("12345678901234567.891")]
    (message,) = broker.messages(alerts)
    alert = json.loads(message.value())
    assert (message.key().decode(), alert["card"], alert["rule"], alert["severity"]) == (topic, 1, "min", "high")
    assert b"-4242" not in message.value()
    assert broker.committed(topic) == 2


def test_a_killed_stream_loses_and_repeats_nothing(broker, topic, workspace):
    broker.send(topic, records(range(50)))
    script = """import os, signal, sys
from core import Workspace
from core.integrations import announcing
place, folder, topic = sys.argv[1:]
calls, real = [], getattr(announcing, place)
def die_the_second_time(*arguments):
    if calls: os.kill(os.getpid(), signal.SIGKILL)
    calls.append(real(*arguments))
setattr(announcing, place, die_the_second_time)
list(Workspace(folder).stream(topic, "events", batch_size=10, until_caught_up=True))"""
    # Inside a batch's transaction, then between its commit and the group's.
    for place, stored in (("queue_alerts", 10), ("release_orphans", 30)):
        killed = subprocess.run([sys.executable, "-c", script, place, workspace.folder, topic], cwd=ROOT, check=False)
        assert (killed.returncode, len(workspace.rows("events", "bronze"))) == (-9, stored)
        assert broker.committed(topic) <= stored
    assert [result.rows for result in caught_up(workspace, topic, batch_size=15)] == [15, 5]
    assert sorted(map(int, workspace.rows("events", "bronze")["id"])) == list(range(50))
    assert broker.committed(topic) == 50
    assert caught_up(workspace, topic) == []


def test_unreadable_messages_are_quarantined(broker, topic, workspace, caplog):
    deep, wide = '{"a":' * 50 + "1" + "}" * 50, json.dumps(dict.fromkeys(range(6000), 1))
    unreadable = ["[1, 2]", b"\xff\x00", b"\0\0\0\0\1avro", "", "{}", '{"id": 1}\n{"id": 2}', '{"id": ', deep, wide]
    broker.send(topic, unreadable, spread=False)
    assert caught_up(workspace, topic, batch_size=2) == []
    assert "9 unreadable messages" in caplog.text
    broker.send(topic, ['{"id": 7, "note": "a\\u0000\\ud800\u2028b"}'], spread=False)
    (result,) = caught_up(workspace, topic, batch_size=2)
    assert (result.rows, result.gold, result.quarantined) == (10, 1, 9)
    assert workspace.rows("events", "quarantine")["malformed_row"][0] == 'partition 0, offset 0: "[1, 2]"'


def test_a_slow_topic_is_cut_by_time(broker, topic, workspace):
    command = [*WINNOW, "--workspace", workspace.folder, "stream", topic, "--batch-time", "0.2s", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as stream:
        try:
            for one in (1, 2):
                broker.send(topic, records([one]))
                wait_for(lambda: select.select([stream.stdout], [], [], 0)[0])
                assert json.loads(stream.stdout.readline())["rows"] == 1
        finally:
            stream.terminate()
    assert stream.returncode == 0


def test_an_alert_waits_for_a_broker_that_is_down(broker, topic, workspace, write, monkeypatch, caplog):
    with monkeypatch.context() as patched:
        patched.setenv("WINNOW_KAFKA_BOOTSTRAP_SERVERS", f"127.0.0.1:{free_port()}")
        patched.setattr(kafka, "TIMEOUT", 1)
        assert workspace.scan(write("o.csv", "id\n1\n"), contract={"alerts": {"topic": topic}, "min_rows": 2})[
            0
        ].blocked
        assert "Could not send 1 alert" in caplog.text
        with pytest.raises(WinnowError, match="Kafka cannot be reached"):
            caught_up(workspace, topic)
    workspace.monitor()
    assert [json.loads(message.value())["severity"] for message in broker.messages(topic)] == ["critical"]


def test_wrong_settings_are_named(workspace, topic, monkeypatch):
    monkeypatch.setenv("WINNOW_KAFKA_SASL_PASWORD", "hunter2")
    with pytest.raises(WinnowError, match=r"sasl\.pasword") as raised:
        caught_up(workspace, topic)
    assert "hunter2" not in str(raised.value)
    monkeypatch.delenv("WINNOW_KAFKA_BOOTSTRAP_SERVERS")
    with pytest.raises(WinnowError, match="No Kafka broker is named"):
        caught_up(workspace, topic)


@pytest.mark.skipif("WINNOW_TEST_KAFKA" in os.environ, reason="relies on the mock cluster's retention of 5 MB")
def test_messages_that_expired_unread_are_reported(broker, topic, workspace, caplog):
    broker.send(topic, records([1]), spread=False)
    caught_up(workspace, topic)
    for one in range(8):
        broker.send(topic, [json.dumps({"id": one}) + " " * 900_000], spread=False)
    assert 0 < caught_up(workspace, topic)[0].rows < 8
    assert "Raise its retention" in caplog.text


UPSERT = {"load": "upsert", "key": "id", "columns": {"name": {"required": True}}}


def test_a_tombstone_deletes_its_key(broker, topic, workspace):
    def send(*messages):
        for key, value in messages:
            broker.producer.produce(topic, value and json.dumps(value), key, partition=0)
        assert broker.producer.flush(30) == 0
        caught_up(workspace, topic, contract=UPSERT)
        return gold_of(workspace, "events")

    rows = [(str(one), {"id": one, "name": "old"}) for one in range(1, 7)]
    assert len(send(*rows, ("1", None), ("6", {"id": 6, "name": "new"}))) == 5
    spellings = ['{"id": 2}', b'\0\0\0\0\7{"id": 3}', (4).to_bytes(8), '{"schema": {}, "payload": {"id": 5}}']
    assert send(*((key, None) for key in spellings)) == [(6, "new")]
    assert send(("1", {"id": 1, "name": "back"})) == [(1, "back"), (6, "new")]
    # This topic turns out to be keyed by something else.
    assert len(send(("6", {"id": 7, "name": "other"}), ("6", None))) == 3
    assert workspace.cards() == []


def test_a_tombstone_is_no_malformed_row_in_a_log(broker, topic, workspace, caplog):
    broker.send(topic, [b'\0\0\0\0\x2a{"id": 1}', None], spread=False)
    (result,) = caught_up(workspace, topic)
    assert (result.rows, result.gold, result.cards) == (1, 1, [])
    assert "Passed over 1 tombstone" in caplog.text


def test_a_flood_of_unreadable_messages_stops_nothing(broker, topic, workspace):
    broker.send(topic, ["?"] * streaming.MOST_UNREADABLE + records([1]), spread=False)
    assert [(one.quarantined, one.gold) for one in caught_up(workspace, topic)] == [
        (streaming.MOST_UNREADABLE, 0),
        (0, 1),
    ]


def test_a_record_that_lacks_a_field_holds_only_itself(broker, topic, workspace):
    full = [json.dumps({"id": one, "name": "a", "note": "b"}) for one in range(3)]
    broker.send(topic, [*full[:2], '{"id": 7}', full[2], '{"id": 8}'], spread=False)
    results = caught_up(workspace, topic, contract=UPSERT, batch_size=2)
    assert [(one.gold, one.quarantined, one.blocked) for one in results] == [
        (2, 0, False),
        (1, 1, False),
        (0, 1, False),
    ]
    assert {card.columns[0] for card in workspace.cards()} == {"name"}


@pytest.mark.parametrize("count", [1, 3, 5])
def test_a_topic_that_is_made_again_is_read_from_its_beginning(broker, topic, workspace, caplog, count):
    broker.send(topic, records(range(3)), spread=False)
    caught_up(workspace, topic)
    broker.send(again := broker.topic(), records(range(10, 10 + count)), spread=False)
    with workspace._store.transaction() as db:  # the mock cluster deletes no topic, so another takes this one's place
        db.execute("UPDATE offsets SET topic = ?", [again])
    assert [one.rows for one in caught_up(workspace, again)] == [count]
    assert "was made again" in caplog.text
