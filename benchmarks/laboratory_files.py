"""Time and memory of reading each format, at a usual size and at ten times that.

The baseline is pandas reading the same file and doing nothing more with it.
"""

import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import learngames as lg

PAYOFFS = np.array([[1, 0, 2], [2, 1, 0], [0, 2, 1]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
ROUNDS, SESSION = 50, 24


def experiment(sessions, rounds, spare):
    """Random choices in pairs, with `spare` further variables that the fit does not need."""
    generator = np.random.default_rng(0)
    session, now, seat = np.indices((sessions, rounds, SESSION)).reshape(3, -1)
    subject = generator.random((sessions * rounds, SESSION)).argsort(axis=1).ravel()
    choice = generator.integers(3, size=len(now))
    payoff = PAYOFFS[choice, choice.reshape(-1, 2)[:, ::-1].ravel()]
    columns = {"session": session, "round": now + 1, "subject": subject + 1, "group": seat // 2 + 1}
    others = {f"x{k}": generator.integers(1000, size=len(now)) for k in range(spare)}
    return pd.DataFrame(columns | {"payoff": payoff, "bid": choice} | others)


def ztree(path, times):
    """One session with 100 variables; the large one has ten times the periods."""
    names = {"round": "Period", "subject": "Subject", "group": "Group", "payoff": "Profit"}
    data = experiment(1, ROUNDS * times, 95).drop(columns="session").rename(columns=names)
    header, *rows = data.to_csv(sep="\t", index=False).splitlines()
    with path.open("w", newline="") as file:
        for now in range(ROUNDS * times):
            lines = ["globals\tPeriod", f"globals\t{now + 1}", f"subjects\t{header}"]
            lines += [f"subjects\t{row}" for row in rows[now * SESSION : (now + 1) * SESSION]]
            file.writelines(f"270105_0930\t1\t{line}\t\r\n" for line in lines)
    return partial(pd.read_csv, path, sep="\t", names=range(104), dtype=str)


def otree_table(times):
    """Eight sessions with 20 variables; the large one has ten times the sessions."""
    data = experiment(8 * times, ROUNDS, 15)
    data["subject"] = "p" + (data["session"] * SESSION + data["subject"]).astype(str)
    names = {"session": "session.code", "subject": "participant.code"}
    names |= {"round": "subsession.round_number", "group": "group.id_in_subsession"}
    return data.rename(columns=lambda name: names.get(name, f"player.{name}"))


def otree_by_app(path, times):
    otree_table(times).to_csv(path, index=False)
    return partial(pd.read_csv, path)


def otree_wide(path, times):
    table = otree_table(times)
    wide = table.pivot(
        index=["participant.code", "session.code"], columns="subsession.round_number"
    )
    wide.set_axis([f"game.{now}.{field}" for field, now in wide], axis=1).to_csv(path)
    return partial(pd.read_csv, path)


def plain_table(path, times):
    data = experiment(8 * times, ROUNDS, 15)
    data.assign(subject=data["session"] * SESSION + data["subject"]).to_csv(path, index=False)
    return partial(pd.read_csv, path)


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    print(f"{'':14}{'file, MB':>9}{'choices':>9}{'seconds':>9}{'pandas':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "choices.xls")
        read = partial(lg.fit, path, GAME, choice="bid", models="random", folds=0, workers=1)
        for write in (ztree, otree_by_app, otree_wide, plain_table):
            for times in (1, 10):
                baseline, choices = write(path, times), read().table["choices"][0]
                print(
                    f"{write.__name__:14}{path.stat().st_size / 1e6:9.1f}{choices:9,}"
                    f"{seconds(read):9.2f}{seconds(baseline):8.2f}{peak_megabytes(read):9.0f}",
                    flush=True,
                )
