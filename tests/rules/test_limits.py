"""Contracts that would run until killed."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest


def nested(template, depth, core="a"):
    for _ in range(depth):
        core = template.replace("@", core)
    return core


HUGE = [
    "repeat(a, 2000000000)",
    "repeat('x', n)",
    "repeat(a, length(a))",
    "a.repeat(2000000000)",
    "repeat(a, 0 - least(n, 5))",
    nested("repeat(@, 100)", 5),
    "lpad(a, 2000000000, 'x')",
    "rpad(a, 2e9::INT, 'x')",
    "range(2000000000)",
    "range(least(-n, 5), 10)",
    "generate_series(DATE '2000-01-01', DATE '3000-01-01', INTERVAL 1 SECOND)",
    "list_resize([a], 2000000000)",
    "printf('%2000000000s', a)",
    "printf('%*s', n, a)",
    "format('{:2000000000}', a)",
    "format('{:{}}', a, n)",
    "printf(a, n)",
    "bitstring('1', 2000000000)",
    "to_base(n, 2, n)",
    "NULL::INT[99999][99999]",
    "replace(a, 'x', a)",
    "array_to_string(string_split(a, ''), a)",
    "list_select([a], list_resize([1], 200, 1))",
    nested("replace(@, 'x', 'xxxxxxxxxx')", 10),
    nested("regexp_replace(@, '.', 'xxxxxxxxxx', 'g')", 10),
    nested(r"regexp_replace(@, '.*', '\0\0\0\0')", 16),
    nested("hex(@)", 40),
    nested("to_json(@)::VARCHAR", 40),
    nested("[@]::VARCHAR", 40),
    nested("nullif(@, 'y')", 40),
    nested("(@ BETWEEN false AND true)", 40, "true"),
    nested("CASE @ WHEN 'x' THEN 'x' WHEN 'y' THEN 'y' END", 40),
    nested("lower(@)", 400),
]
MERGES = "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, <<: *a{n}}}\n" for n in range(40))
LONG_TEXTS = f"a: &a {'x' * 100_000}\nb: &b [{'*a, ' * 500}]\nc: [{'*b, ' * 500}]"
# In a process of its own, so that a contract that gets through cannot take the test run with it.
TRIAL = """
import json, resource, sys
from core import Workspace
from core.contract import parse_contract
from core.errors import ContractError

resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for text in json.load(sys.stdin):
    try:
        print(Workspace(sys.argv[1]).check(sys.argv[2], parse_contract(text)))
    except ContractError as error:
        print(str(error)[-150:])
"""


def test_what_could_exhaust_time_or_memory_is_refused_within_caps(write, tmp_path):
    command = [sys.executable, "-c", TRIAL, tmp_path / "workspace", write("in.csv", "a,n\nx,2000000000\n")]
    contracts = [{"rules": [{"sql": f"({sql}) IS NOT NULL"}]} for sql in HUGE]
    contracts.append({"columns": {"a": {"required": True, "where": f"{HUGE[0]} = ''"}}})
    contracts.append({"metrics": [{"name": "m", "sql": f"count({HUGE[0]})", "max": 1}]})
    texts = json.dumps([*map(json.dumps, contracts), MERGES, LONG_TEXTS])
    done = subprocess.run(command, input=texts, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    causes = ("could build a huge value", "nested too deeply", "CASE inside", "more than 1,000,000 values")
    lines = done.stdout.splitlines()
    assert [line for line in lines if not any(cause in line for cause in causes)] == []
    assert (len(lines), done.returncode) == (len(json.loads(texts)), 0), done.stderr


@pytest.mark.parametrize(
    "sql",
    [
        "lpad(n::VARCHAR, 5, '0') = '00007'",
        "repeat('0', 5 - length(a)) || a = '000ab'",
        "rpad(a, least(n, 100)::INT, '-') = 'ab-----'",
        "n IN range(1, 10)",
        "printf('%s-%03d', a, n) = 'ab-007' AND format('{}{:>3}', a, n) = 'ab  7'",
        "upper(trim(regexp_replace(replace(replace(lower(a), 'ä', 'ae'), '&', 'and'), '\\s+', ' ', 'g'))) = 'AB'",
        "length(md5(concat_ws('-', a, strftime(DATE '2025-01-01' + n::INT, '%Y'), n))) = 32",
        "CASE n WHEN 7 THEN CASE a WHEN 'ab' THEN CASE n WHEN 7 THEN true END END END",
        f"n IN ({', '.join(map(str, range(5000)))}) AND list_contains({list(range(5000))}, n)",
        " + ".join(["n"] * 60) + " = 420",
    ],
    ids=lambda sql: sql[:30],
)
def test_everyday_uses_of_the_same_functions_run(workspace, sql):
    assert workspace.check(pd.DataFrame({"a": ["ab"], "n": [7]}), {"rules": [{"sql": sql}]}).passed
