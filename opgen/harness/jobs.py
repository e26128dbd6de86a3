"""Processes that share out the tasks of a run."""

import _thread
import ctypes
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any, NoReturn

from opgen.base import host
from opgen.base.errors import InputError, ToolError
from opgen.base.files import uninterrupted
from opgen.harness.cases.case import GENERATED

# It returns its result, and must pickle.
Task = Callable[[], Any]

_SECONDS_TO_END = 5
# Linux then signals a job whose parent dies, even of SIGKILL.
_PR_SET_PDEATHSIG = 1


def default_jobs() -> int:
    text = os.environ.get("OPGEN_JOBS") or str(host.usable_cores())
    if not (text.strip().isdecimal() and int(text)):
        raise InputError(f"OPGEN_JOBS must be a whole number above 0, not {text!r}")
    return int(text)


class Jobs:
    """Each job has the `shared` objects from its start, so tasks and results only point to them.

    On Linux a job is forked, and those need not pickle. One job is this very process.
    """

    def __init__(self, count: int, shared: Sequence[object]) -> None:
        # A worker of multiprocessing.Pool may not start processes in this way.
        is_alone = count < 2 or multiprocessing.current_process().daemon
        self._count, self._shared = 0 if is_alone else count, shared
        self._processes: dict[Connection, BaseProcess] = {}

    def __enter__(self) -> "Jobs":
        watched, self._lifeline = Pipe(duplex=False)
        try:
            with watched:
                for _ in range(self._count):
                    self._start(watched)
            if not host.LINUX and self._processes:
                shared = _Codec(()).encode(self._shared)
                for connection in self._processes:
                    connection.send_bytes(shared)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """A job that is asked to end first ends the kernel or the emulator that it runs."""
        with uninterrupted():
            self._lifeline.close()
            for connection, process in self._processes.items():
                connection.close()
                if not host.WINDOWS:  # There it would kill, and so the lifeline asks.
                    process.terminate()
            for process in self._processes.values():
                process.join(_SECONDS_TO_END)
                process.kill()
                process.join()

    def results(self, tasks: deque[Task]) -> Iterator[tuple[Task, Any]]:
        """As they come. Between two, the caller may add or remove tasks."""
        while tasks and not self._processes:
            task = tasks.popleft()
            yield task, task()
        codec, idle = _Codec(self._shared), list(self._processes)
        busy: dict[Any, Task] = {}
        while tasks or busy:
            try:
                while tasks and idle:
                    connection = idle.pop()
                    busy[connection] = tasks.popleft()
                    connection.send_bytes(codec.encode(busy[connection]))
                ready: Any = wait(busy)[0]
                result = codec.decode(ready.recv_bytes())
            except (EOFError, OSError):
                raise ToolError("a job was killed; if memory ran out, give fewer --jobs") from None
            if isinstance(result, Exception):
                raise result
            idle.append(ready)
            yield busy.pop(ready), result

    def _start(self, watched: Connection) -> None:
        ours, theirs = Pipe()
        process: BaseProcess
        if host.LINUX:
            arguments = theirs, self._shared, [ours, *self._processes]
            process = multiprocessing.get_context("fork").Process(target=_forked, args=arguments)
        else:
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=_spawned, args=(theirs, watched))
        with theirs, _without_main_script():
            process.start()
            self._processes[ours] = process


@contextmanager
def _without_main_script() -> Iterator[None]:
    """A spawned process would run the caller's script again, with its call of opgen.testing."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = main if host.LINUX else ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _Codec:
    """Pickles, with a number in place of each shared object."""

    def __init__(self, shared: Sequence[object]) -> None:
        self._shared = [GENERATED, *shared]  # That one is told from its copies by identity.
        self._numbers = {id(each): number for number, each in enumerate(self._shared)}

    def encode(self, value: object) -> bytes:
        stream, numbers = io.BytesIO(), self._numbers

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: object) -> int | None:
                return numbers.get(id(obj))

        Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
        return stream.getvalue()

    def decode(self, data: bytes) -> Any:
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: int) -> object:
                return shared[pid]

        return Unpickler(io.BytesIO(data)).load()


def _forked(connection: Connection, shared: Sequence[object], parents: list[Connection]) -> None:
    for each in parents:  # Or the job would not notice that its parent has closed them.
        each.close()
    with _ending_quietly():
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        _serve(connection, shared)


def _spawned(connection: Connection, lifeline: Connection) -> None:
    def watch() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        _thread.interrupt_main()

    with _ending_quietly():
        shared = _Codec(()).decode(connection.recv_bytes())
        threading.Thread(target=watch, daemon=True).start()
        _serve(connection, shared)


@contextmanager
def _ending_quietly() -> Iterator[None]:
    def end(*_: object) -> NoReturn:
        handle(lambda *_: None)  # A second signal must not cut the cleaning up short.
        raise SystemExit

    def handle(handler: Callable[..., None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    handle(end)
    with suppress(EOFError, OSError):
        yield
    handle(lambda *_: None)


def _serve(connection: Connection, shared: Sequence[object]) -> NoReturn:
    codec = _Codec(shared)
    while True:
        task = connection.recv_bytes()
        try:
            answer = codec.encode(codec.decode(task)())
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = codec.encode(error)
        connection.send_bytes(answer)
