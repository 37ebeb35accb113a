import threading
import time
from dataclasses import replace
from datetime import date

import pandas as pd

from core.model.uploads import ScanJob, Timing
from core.pipeline.scan_jobs import ScanJobs
from tests.support.browser_data import sales


def finished(workspace, id):
    while (job := workspace.scan_job(id)).status == "running":
        time.sleep(0.05)
    return job


def test_a_scan_runs_once_and_its_dataset_is_not_fit_until_it_is_over(workspace, write):
    workspace.scan(pd.DataFrame({"n": [1]}), "t")
    jobs, runs, go_on = ScanJobs(workspace.folder), [], threading.Event()
    for _ in range(2):
        job = ScanJob("a", "t", "t.csv", Timing(), None)
        jobs.start(job, write("t.csv", "n\n2\n"), lambda *_: (runs.append(1), go_on.wait()))
    assert (workspace.status()[0].ok, workspace.overview().fit) == (False, 0)
    assert "still being scanned" in workspace.status()[0].reasons[0].text
    go_on.set()
    assert (finished(workspace, "a").status, runs, workspace.overview().fit) == ("done", [1], 1)
    assert list(workspace.folder.glob("scans/**/*.csv")) == []


def test_a_scan_that_was_cut_short_says_so_and_goes_on_where_it_stopped(workspace, write):
    table = sales(days=3)
    file = write("sales.csv", table.to_csv(index=False))

    def one_day(job, path, progress):
        progress(
            workspace.scan(
                write("day.csv", table[table["day"] == date(2025, 7, 1)].to_csv(index=False)), "sales", batch_by="day"
            ),
            3,
        )
        raise OSError

    jobs = ScanJobs(workspace.folder)
    jobs.start(ScanJob("a", "sales", file.name, Timing(batch_by="day"), ""), file, one_day)
    jobs._write(replace(finished(workspace, "a"), status="running"))  # as a server that was killed leaves it
    assert [(one.status, one.done) for one in workspace.unfinished_scans()] == [("interrupted", 1)]
    assert "cut short" in workspace.status("sales")[0].reasons[0].text
    workspace.resume_scan("a")
    assert (finished(workspace, "a").stored, len(workspace.rows("sales", "bronze"))) == ((1, 2, 3), len(table))


def test_a_later_file_is_read_as_its_dataset_remembers(workspace, write):
    workspace.scan(write("a.csv", "on,n\n13/03/2025,1\n"), "t", batch_by="on")
    later = write("b.csv", "on,m\n03/04/2025,2\n")
    assert [one.setting for one in workspace.preview(later).doubts if one.setting != "header_row"] == ["day_first"]
    preview = workspace.preview(later, suggest=False, dataset="t")
    assert (preview.day_of_rows, preview.lacking) == (("on", date(2025, 4, 3)), ["n"])
