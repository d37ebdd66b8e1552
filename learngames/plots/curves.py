"""A measure over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from learngames.errors import InputError, unknown
from learngames.plots.style import axes_or_new, literal
from learngames.results.result import Result


def learning_curve(
    result: Result, measure: str, ax: Axes | None = None, *, band: bool = True, **line: Any
) -> Axes:
    """Draw a measure's mean over the runs, at the periods that `simulate` was asked to `record`.

    Parameters
    ----------
    measure
        A column of ``result.curves``, such as "demand".
    band
        Shade the range of the middle 80% of the runs.
    **line
        Passed to `Axes.plot`, such as ``label`` and ``color``.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.Ultimatum(), lg.ErevRoth(), runs=8, periods=50, record=range(51))
    >>> learning_curve(result, "demand").get_ylabel()
    'demand'
    """
    columns = recorded(result).curve_columns
    if measure not in columns:
        raise InputError(unknown("measure", measure, columns))
    by_run = columns[measure].astype(float).reshape(len(result), -1)
    periods, ax = columns["period"][: by_run.shape[1]], axes_or_new(ax)
    (mean,) = ax.plot(periods, by_run.mean(axis=0), **line)
    if band:
        low, high = np.quantile(by_run, [0.1, 0.9], axis=0)
        ax.fill_between(periods, low, high, color=mean.get_color(), alpha=0.12, linewidth=0)
    ax.set(xlabel="round", ylabel=literal(measure))
    return ax


def recorded(result: Result) -> Result:
    """The result, if it has a history to draw."""
    if not isinstance(result, Result) or not result.history:
        raise InputError(
            "this plot needs a result of simulate, or one cell of a sweep, with recorded periods: "
            "pass, say, record=range(0, 1001, 10)"
        )
    return result
