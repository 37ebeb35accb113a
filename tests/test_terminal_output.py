import subprocess
import sys

import duckdb
import pytest

from core.cli.output import message_for, shown
from tests.support.programs import WINNOW, winnow


@pytest.mark.parametrize("mark", "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028")
def test_a_mark_that_reorders_text_is_escaped(mark):
    assert shown(f"שלום{mark}é\u200d") == f"שלום\\u{ord(mark):04x}é\u200d"


def test_tables_and_warnings_are_escaped(tmp_path, write):
    write("orders.csv", "code\nab\u202ecd\n")
    write("orders.yaml", 'owner: "an\\u202ea"\ncolumns: {code: {allowed: [ok]}}')
    env = {"WINNOW_ALERT_URL_OTHER": "json://127.0.0.1:1"}
    warned = winnow(tmp_path, "scan", "orders.csv", "--contract", "orders.yaml", env=env).stderr
    listed = winnow(tmp_path, "check", "orders.csv", "--contract", "orders.yaml").stdout
    assert "an\\u202ea" in warned
    assert "ab\\u202ecd" in listed
    assert "\u202e" not in warned + listed


def test_a_full_disk_is_said_in_plain_words():
    wrapped = '{"exception_type":"IO","exception_message":"Could not write file \\"t\\": No space left on device"}'
    message = message_for(duckdb.TransactionException(f"Failed to commit: {wrapped}"))
    assert message.startswith("Cannot write: No space left on device. Make room")
    assert "{" not in message


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk(write):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        command = [*WINNOW, "import", write("schema.yml", "models: [{name: a}]")]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.stderr.startswith("winnow: Cannot write: No space left on device.")
