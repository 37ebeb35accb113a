"""Run in Great Expectations' own environment: saves each expectation as a suite, and prints its verdict."""

import json
import sys
from pathlib import Path

import great_expectations as gx
import pandas as pd

folder = Path(sys.argv[1])
assets = gx.get_context(mode="ephemeral").data_sources.add_pandas("frames").add_dataframe_asset("table")
batch = assets.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": pd.read_csv(folder / "table.csv")})
failing = []
for place, (kind, arguments) in enumerate(json.loads((folder / "expectations.json").read_text())):
    expectation = getattr(gx.expectations, kind)(**arguments)
    suite = gx.ExpectationSuite(name="orders", expectations=[expectation])
    (folder / f"{place}.json").write_text(json.dumps(suite.to_json_dict()))
    verdict = batch.validate(expectation, result_format="COMPLETE")
    assert verdict.result, (kind, arguments, verdict.exception_info)
    rows = [index + 1 for index in verdict.result.get("unexpected_index_list") or ()]
    failing.append({"rows": rows, "passed": bool(verdict.success)})
print(json.dumps(failing))
