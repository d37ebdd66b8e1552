"""How far a sweep has come, and how long it has left."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from learngames.terminal import console, say

_LOG_SECONDS = 15


@contextmanager
def show_progress(stored: int, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Give a function that counts finished runs. A terminal gets a bar, and a log gets lines."""
    out, done = console(stderr=True), stored
    bar = Progress(
        BarColumn(),
        TextColumn("{task.description}"),
        console=out,
        transient=True,
        refresh_per_second=2,
        disable=not (shown and out.is_terminal),
    )
    task = bar.add_task(f"{done:,} of {total:,} runs", total=total, completed=done)
    start = logged = time.monotonic()

    def advance(runs: int) -> None:
        nonlocal done, logged
        done, now = done + runs, time.monotonic()
        left = timedelta(seconds=round((now - start) * (total - done) / (done - stored)))
        text = f"{done:,} of {total:,} runs ({done * 100 // total}%), {left} left"
        bar.update(task, completed=done, description=text)
        if shown and not out.is_terminal and now - logged >= _LOG_SECONDS:
            logged = now
            say(text)

    with bar:
        yield advance
    if shown:
        taken = timedelta(seconds=round(time.monotonic() - start))
        say(f"Computed {total - stored:,} runs in {taken}; {stored:,} were already stored")
