"""The `winnow` command. Each module of `commands` adds its own; they import the library only when they run."""

import io
import os
import pkgutil
import signal
import sys
from importlib import import_module

import click

from . import commands
from .common import winnow
from .output import message_for, say, show_warnings
from .startup import OWN_PROCESS, tune_process

for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")
for _command in winnow.commands.values():
    _command.short_help = _command.get_short_help_str(limit=200)  # wrapped, rather than cut off


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_warnings()
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(winnow.main(prog_name="winnow", standalone_mode=False, obj=OWN_PROCESS))
    except click.ClickException as error:
        error.show()
    except Exception as error:
        if os.environ.get("WINNOW_DEBUG"):
            raise
        say(f"winnow: {message_for(error)}", aside=True)
    sys.exit(2)
