"""The standard streams and the exit status. Only a failed check may give 1."""

import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from opgen.base.errors import OpgenError

CHECK_FAILED = 1
_COULD_NOT_WORK = 2
_SIGNALLED = 128
_INTERRUPTED = _SIGNALLED + signal.SIGINT


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turns the failures whose cause lies outside opgen into one line."""
    try:
        yield
    except OpgenError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code is click.echo.__code__ for frame, _ in frames):
            place = "the output cannot be written: "
        _fail(f"{place}{error.strerror or error}")
    except MemoryError:
        _fail("out of memory")
    except KeyboardInterrupt:
        _fail("interrupted", _INTERRUPTED)


@contextmanager
def showing_notes() -> Iterator[None]:
    """Prints what opgen logs."""
    logger, handler = logging.getLogger("opgen"), _Notes(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def as_process() -> Iterator[None]:
    """What is right only when opgen is the whole program."""
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115
    if sys.stdout is None:
        _fail("the output cannot be written: standard output is closed")
    streams = [each for each in (sys.stdout, sys.stderr) if isinstance(each, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="backslashreplace", newline="\n")
    # By default, Python would end at once and leave its build folders behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    except Exception:
        _fail(f"opgen failed unexpectedly\n{traceback.format_exc().rstrip()}")
    finally:
        # Python would flush a broken stream again as it exits, and then change the status.
        for stream in streams:
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"note: {record.getMessage()}", err=True)


def _fail(cause: str, status: int = _COULD_NOT_WORK) -> NoReturn:
    with suppress(OSError):
        click.echo(f"error: {cause}", err=True)
    raise SystemExit(status)
