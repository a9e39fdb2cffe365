"""Work on a Dask cluster: the user's own, or local processes."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar

import dask.config
from distributed import Client, KilledWorker, LocalCluster, as_completed

from heatuq.driver import ONE_BLAS_THREAD
from heatuq.engine.dakota import KEEP_MEMORY
from heatuq.errors import HeatuqError, InputError

Item = TypeVar("Item")
CONNECT_SECONDS = 10
LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": ONE_BLAS_THREAD | KEEP_MEMORY | {"OMP_NUM_THREADS": "1"},
    # The profilers and monitors only feed a dashboard, which is off.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}


@contextmanager
def _caller_shielded() -> Iterator[None]:
    """Workers do not run the caller's script again, and their environment does not stay in it."""
    environment = dict(os.environ)
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


@contextmanager
def connect(scheduler: str | None, jobs: int, abort: Callable[[], None]) -> Iterator[Any]:
    """A client. If its block fails or is interrupted, every worker runs `abort`."""
    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler is None:
            stack.enter_context(_caller_shielded())
            stack.enter_context(dask.config.set(LOCAL_SETTINGS))
            # On loopback and behind one-off keys: other users of a login node must not get in.
            address = stack.enter_context(
                LocalCluster(
                    n_workers=jobs, threads_per_worker=1, host="127.0.0.1", security=True,
                    dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL, memory_limit=0,
                    local_directory=stack.enter_context(tempfile.TemporaryDirectory()),
                )
            )  # fmt: skip
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"--scheduler {scheduler}: no Dask scheduler answers there. Give the address that "
                "`dask scheduler` printed, like tcp://HOST:8786."
            ) from None
        stack.enter_context(client)
        try:
            yield client
        except BaseException:
            with suppress(Exception):
                client.run(abort, on_error="ignore")
            raise


def slots(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))


def each_result(
    client: Any, work: Callable[[Item], Any], items: Iterator[Item]
) -> Iterator[tuple[Item, Any]]:
    """Each item once, with its result or its error. Few are in flight, so memory stays flat."""
    running = as_completed(loop=client.loop)
    waiting: dict[str, Item] = {}
    while True:
        for item in islice(items, max(0, 2 * slots(client) - len(waiting))):
            future = client.submit(work, item, pure=False)
            waiting[future.key] = item
            running.add(future)
        if not waiting:
            return
        future = next(running)
        try:
            result = future.result()
        except KilledWorker:
            result = HeatuqError("its workers died, perhaps for lack of memory. Run again.")
        if future.status == "cancelled":
            raise HeatuqError("the Dask scheduler was lost. Run the same command to resume.")
        yield waiting.pop(future.key), result
        future.release()
