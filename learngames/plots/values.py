"""What a learner believes, over time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from learngames.errors import InputError, unknown
from learngames.plots.labels import setting
from learngames.plots.means import draw_summary
from learngames.plots.style import axes_or_new, literal
from learngames.results.result import Result
from learngames.results.summary import summarise


def plot_values(
    result: Result,
    role: str,
    observation: int = 0,
    *,
    run: int | None = 0,
    member: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Each action's value, such as its Q-value or propensity, at the periods in ``record``.

    Parameters
    ----------
    result
        Runs with recorded periods.
    role, observation, member
        Whose values, and which row of them.
    run
        Its position in the result. None draws the mean of all runs, with 95% confidence bands,
        which says little where each run gives the actions meanings of its own.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), periods=900, record=range(0, 901, 30))
    >>> len(plot_values(result, "sender", observation=5).lines)
    6
    """
    if not isinstance(result, Result) or not result.value_history:
        raise InputError(
            "result should have values at recorded periods: pass, say, record=range(0, 1001, 10) "
            "to simulate, and have a sweep keep its values"
        )
    if role not in result.value_history:
        raise InputError(unknown("role with values", role, result.value_history))
    history = result.value_history[role]
    history = history.reshape(*history.shape[:2], -1, *history.shape[-2:])
    runs, _, members, observations, _ = history.shape
    for name, index, count in (
        ("run", run or 0, runs),
        ("member", member, members),
        ("observation", observation, observations),
    ):
        if not isinstance(index, int | np.integer) or not 0 <= index < count:
            raise InputError(f"{name} should be from 0 to {count - 1} (got {index!r})")
    values = history[slice(None) if run is None else [run], :, member, observation]
    _, period, action = np.indices(values.shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "action": action,
            "period": result.curve_columns["period"][period],
            "value": values.ravel(),
        }
    )
    names = [setting("", each) for each in result.game.labels[role]]
    summary = summarise(table, "value", by=["action", "period"])
    ax = draw_summary(summary, "value", axes_or_new(ax), names)
    whose = [
        role + f" {member}" * (members > 1),
        *[f"observation {observation}"] * (observations > 1),
    ]
    ax.set_title(literal(", ".join([*whose, "mean of runs" if run is None else f"run {run}"])))
    return ax
