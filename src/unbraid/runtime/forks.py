"""Calls from a forked process, such as a worker of `multiprocessing.Pool` on Linux.

polars keeps a pool of threads, which a forked child inherits dead and would wait on for ever. So
there, a call runs in a fresh interpreter, and its answer, log and warnings are brought back.
"""

import io
import logging
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from unbraid.errors import ResourceError, UnbraidWarning

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")

# The path comes first, so that the call's classes are found where this process found them.
_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import _answer_call; _answer_call()"
)
_threads_are_dead = False


def _note_fork() -> None:
    global _threads_are_dead
    _threads_are_dead = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def fork_safe(function: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """Wrap a function that uses polars. pickle must find the wrapper by its name."""

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        if not _threads_are_dead:
            return function(*args, **kwargs)
        answer: Answer = _call_afresh(call, args, kwargs)
        return answer

    return call


class _SerialPickler(pickle.Pickler):
    """Joins a frame's chunks column by column. polars' own pickling would call on its threads."""

    def reducer_override(self, value: Any) -> Any:
        import polars as pl

        if isinstance(value, pl.DataFrame):
            return pl.DataFrame, (value.get_columns(),)
        if isinstance(value, pl.Series):
            return value.rechunk().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return NotImplemented


def _call_afresh(*call: Any) -> Any:
    import subprocess

    pickle.dump(sys.path, request := io.BytesIO())
    _SerialPickler(request, pickle.HIGHEST_PROTOCOL).dump(call)
    command = [sys.executable, "-c", _START]
    process = subprocess.run(command, input=request.getvalue(), stdout=subprocess.PIPE)
    if process.returncode:
        raise ResourceError(
            f"the process that ran this call ended with status {process.returncode}; "
            'use multiprocessing.get_context("spawn")'
        )
    answer, error, messages = pickle.loads(process.stdout)
    for level, message in messages:
        logging.getLogger("unbraid").log(level, message)
        if level == logging.WARNING:
            warnings.warn(message, UnbraidWarning, stacklevel=3)
    if error:
        raise error
    return answer


def _answer_call() -> None:
    from logging.handlers import BufferingHandler

    reply, sys.stdout = sys.stdout.buffer, sys.stderr
    logger, log = logging.getLogger("unbraid"), BufferingHandler(sys.maxsize)
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    warnings.simplefilter("ignore", UnbraidWarning)
    answer = error = None
    try:
        function, args, kwargs = pickle.load(sys.stdin.buffer)
        answer = function(*args, **kwargs)
    except Exception as raised:
        error = raised
    messages = [(record.levelno, record.getMessage()) for record in log.buffer]
    pickle.dump((answer, error, messages), reply, pickle.HIGHEST_PROTOCOL)
    reply.flush()
