"""Settings of the whole process that make a short command quicker. They are not for a library to choose."""

import atexit
import gc
import os
import sys

OWN_PROCESS = object()  # the commands' context, unless another program calls them


def tune_process() -> None:
    gc.set_threshold(200_000)  # by default, a twentieth of a backfill goes to collecting garbage that is not there
    atexit.register(gc.freeze)  # nor need a process that is ending look for any
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and more threads only wait
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them opens every installed package


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_arrow_without_pandas() -> None:
    """Arrow imports pandas just to ask whether its first list is a Series, and that is a sixth of a small scan.

    From here on Arrow works as where pandas is not installed: it takes no Series, and gives Python no nanoseconds.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    pa.array([0]).to_numpy()  # its Python and its C++ each look once
    sys.meta_path.remove(_NoPandas)
