"""Spark's stack traces as one sentence."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from ...errors import ClusterError, optional

_UNREADABLE = r"FAILED_READ_FILE\.(?!CANNOT_READ_FILE_FOOTER).* reading file \S*/([^/\s]+?)\.?\s"
_COMPLAINT = r'^(?:(?:Caused by: |: )?[\w.]+(?:Error|Exception): |\tdetails = ")(.+)'
_NOISE = r"^\[[A-Z_.]+\] | SQLSTATE.*|(?<=token=)[^;' ]+"


@contextmanager
def explained(what: str = "Spark could not run a job", step: str = "WINNOW_DEBUG=1 shows more.") -> Iterator[None]:
    optional("pyspark", "spark")
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("pyspark", "py4j", "grpc")):
            raise
        text = str(error)
        if file := re.search(_UNREADABLE, text):
            what, step = f"{unquote(file[1])} is damaged, or has gone", "Get it again."
        elif "spark.driver.maxResultSize" in text:
            what, step = "Too many rows fail to bring them all here", "Correct the source, or raise that setting."
        deepest = (re.findall(_COMPLAINT, text, re.MULTILINE) or [text.strip().partition("\n")[0]])[-1]
        cause = re.sub(_NOISE, "", deepest)[:300].rstrip('." ')
        raise ClusterError(f"{what}: {cause}. {step}") from error
