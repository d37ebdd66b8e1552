"""Where pieces are played: on this machine's threads, or on any executor, such as Dask's."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from learngames.errors import InputError
from learngames.results.store.folder import Store
from learngames.runners.simulate import Stop
from learngames.sweeps.packing import Packer
from learngames.sweeps.tasks import Task, play_piece

CONNECT_SECONDS = 10

_PATIENCE_SECONDS = 0.25  # on Windows an endless wait would not hear Ctrl-C


class Workers(NamedTuple):
    executor: Executor
    size: Callable[[], int]

    @property
    def local(self) -> bool:
        return isinstance(self.executor, ThreadPoolExecutor)


@contextmanager
def open_workers(executor: Any, workers: int) -> Iterator[Workers]:
    """`executor` is None for threads, an executor, a Dask client or a Dask scheduler's address."""
    with ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(ThreadPoolExecutor(workers))
        elif isinstance(executor, str):
            executor = stack.enter_context(_connect(executor))
        if hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        if not hasattr(executor, "submit"):
            raise InputError(
                "executor should be a concurrent.futures.Executor, a Dask client or a scheduler's "
                f"address (got {executor!r})"
            )
        # Executors have no public way to tell their size. A Dask cluster's may change.
        if client := getattr(executor, "_client", None):
            yield Workers(executor, lambda: sum(client.nthreads().values()))
        else:
            yield Workers(executor, lambda: getattr(executor, "_max_workers", workers))


def compute(packer: Packer, workers: Workers, store: Store, done: Callable[[int], None]) -> None:
    """Store each piece as it comes back. Only a few more than there are workers exist at once."""
    stop = Stop()
    arguments = [stop.heed] if workers.local else []
    flying: dict[Future[tuple[list[bytes], float]], Task] = {}
    try:
        while packer or flying:
            count = max(1, workers.size())
            while packer and len(flying) < count + (1 if workers.local else count):
                task = packer.next_task(count)
                flying[workers.executor.submit(play_piece, task, *arguments)] = task
            for future in wait(flying, _PATIENCE_SECONDS, FIRST_COMPLETED).done:
                task, (files, seconds) = flying.pop(future), _outcome(future, workers)
                for data in files:
                    store.add(data)
                runs = sum(len(each) for _, each in task.jobs)
                packer.observe(task.setup, runs, seconds)
                done(runs)
    finally:
        stop.set()
        for future in flying:
            future.cancel()


def _outcome(
    future: Future[tuple[list[bytes], float]], workers: Workers
) -> tuple[list[bytes], float]:
    try:
        return future.result()
    except Exception as error:
        if workers.local or isinstance(error, InputError):
            raise
        raise ConnectionError(
            f"the cluster failed or went away ({error!r}). Finished runs are kept, and the same "
            "command resumes"
        ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'learngames[cluster]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: cannot reach {address!r}: {error}") from None
