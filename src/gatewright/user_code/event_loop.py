"""The one event loop. It has a thread of its own, so it also works in a notebook, and clients outlive a task."""

import asyncio
import contextvars
import functools
import inspect
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from gatewright.user_code.loader import UserFunction

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the loop, and wait for its result. An interrupt cancels it."""
    if threading.current_thread().name == __name__:  # Called from async code that this loop is running.
        return _in_thread(lambda: asyncio.run(work)).result()
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


async def call_user(function: UserFunction, /, *args: object, **kwargs: object) -> Any:
    """Call a user's function, sync or async. One that never returns does not keep the process alive."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await asyncio.wrap_future(_in_thread(functools.partial(function, *args, **kwargs)))
    return await result if inspect.isawaitable(result) else result


def _in_thread(function: Callable[[], T]) -> Future[T]:
    """Call a function in a new daemon thread, which inherits the caller's context variables."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except (StopIteration, SystemExit) as error:  # Neither can cross an event loop.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future


@functools.cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Start the loop, once for each process: its thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=__name__, daemon=True).start()
    return loop
