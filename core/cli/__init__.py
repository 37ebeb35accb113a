"""The `winnow` command. Each module of `commands` adds its own; they import the library only when they run."""

import io
import os
import pkgutil
import signal
import sys
from importlib import import_module

import click

from ..errors import WinnowError
from . import commands
from .common import winnow

for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(winnow.main(prog_name="winnow", standalone_mode=False))
    except click.ClickException as error:
        error.show()
    except WinnowError as error:
        click.echo(f"winnow: {error}", err=True)
    except click.Abort:
        click.echo("winnow: Stopped.", err=True)
    except Exception as error:
        if os.environ.get("WINNOW_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {next(iter(str(error).splitlines()), '')}"
        click.echo(
            f"winnow: Unexpected {cause}. Run it again with WINNOW_DEBUG=1, and report what it prints.", err=True
        )
    sys.exit(2)
