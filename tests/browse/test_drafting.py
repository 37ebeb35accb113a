import json

import pandas as pd
import pytest

from core.errors import ContractError


def referring(source, column="code"):
    table = {"table": "codes"} if str(source).startswith(("$", "sqlite")) else {}
    return json.dumps({"columns": {"code": {"references": {"source": str(source), "column": column} | table}}})


@pytest.fixture
def outside(workspace, write):
    workspace.scan(pd.DataFrame({"code": ["a", "b"]}), "t")
    return write("codes.csv", "code,private\na,x\n")


@pytest.mark.parametrize("source", ["../codes.csv", "link.csv", "../*.csv", "$CODES", "sqlite:///codes.db", "none.csv"])
def test_a_typed_contract_reaches_only_files_in_the_workspace(workspace, outside, source):
    (workspace.folder / "link.csv").symlink_to(outside)
    for text in (referring(source), referring(outside)):
        with pytest.raises(ContractError, match="not a file in the workspace"):
            workspace.edit_contract("t", text, preview=True)


def test_a_file_in_the_workspace_may_be_referenced(workspace, outside):
    (workspace.folder / "codes.csv").write_bytes(outside.read_bytes())
    assert not workspace.check(
        pd.DataFrame({"code": ["b"]}), workspace.draft_contract("t", referring("codes.csv"))
    ).passed


def test_a_reference_that_the_contract_had_stays_but_cannot_be_turned(workspace, outside, write):
    workspace.recheck("t", write("t.yaml", referring("codes.csv")))
    workspace.edit_contract("t", referring("codes.csv") + "\n# edited")
    assert workspace.contract("t").folder == outside.parent
    with pytest.raises(ContractError, match="not a file in the workspace"):
        workspace.edit_contract("t", referring("codes.csv", "private"))


def test_an_edit_does_not_overwrite_a_version_saved_meanwhile(workspace, outside):
    workspace.edit_contract("t", "min_rows: 2", version=1)
    with pytest.raises(ContractError, match="saved version 2"):
        workspace.edit_contract("t", "min_rows: 0", version=1)


@pytest.mark.parametrize(
    "text",
    [
        "metrics: [{name: n, sql: count(*), equals: {source: ../outside.csv}}]",
        "source: {address: ../outside.sqlite, table: t}",
        "publish: {to: ../copy.parquet}",
    ],
)
def test_a_typed_contract_reads_and_writes_no_new_place(workspace, text):
    with pytest.raises(ContractError, match=r"not a file in the workspace|cannot be set"):
        workspace.draft_contract("orders", text)
