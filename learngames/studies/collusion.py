"""Calvano, Calzolari, Denicolò and Pastorello (2020): Q-learners that set prices collude."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from learngames.analysis.metrics import Columns
from learngames.plots.heatmap import plot_heatmap
from learngames.plots.means import plot_means
from learngames.plots.strategies import plot_impulse_response, plot_strategy
from learngames.plots.style import new_figure
from learngames.results.impulse_response import ImpulseResponse, impulse_response, player_names
from learngames.results.result import Result
from learngames.results.sweep import Sweep
from learngames.studies.claims import BOUNDS_NOTE, Claim, claims_table
from learngames.studies.study import Report, Study

# The paper's Table I: the share of runs, and their mean profit gain.
TABLE_I = {
    "1, equal prices": (0.277, 0.866),
    "1, unequal prices": (0.366, 0.855),
    "2": (0.238, 0.846),
    "3 or more": (0.119, 0.793),
    "all": (1.0, 0.849),
}
PERIODS = 15


def report(sweeps: dict[str, Sweep]) -> Report:
    baseline = sweeps["baseline"].cell({})
    responses = [impulse_response(baseline, PERIODS, player=p) for p in player_names(baseline.game)]
    published, gain = TABLE_I["all"][1], baseline.table.profit_gain.mean()
    claim = Claim("Learners collude", "mean profit gain", gain, published - 0.02, published + 0.02)
    return Report(
        {"collusion": _figure(sweeps, baseline, responses[0])},
        {
            "Table I, by the length of the cycle": table_one(baseline),
            "Other figures of the baseline": _other_figures(baseline, responses),
            "Claims": claims_table([claim]),
        },
        [
            BOUNDS_NOTE,
            "The paper's test of equilibrium is that no deviation of one period pays. is_nash "
            "allows any deviation, and the paper has no such figure.",
        ],
    )


def table_one(baseline: Result) -> pd.DataFrame:
    table, prices = baseline.table, baseline.game.roles["firm"].actions
    length, equal = table.cycle_length, table.state // prices == table.state % prices
    kinds = [(length == 1) & equal, (length == 1) & ~equal, length == 2, length > 2, table.run >= 0]
    ours = np.array([(runs.mean(), table.profit_gain[runs].mean()) for runs in kinds])
    paper = np.array(list(TABLE_I.values()))
    columns: Columns = {}
    for k, name in enumerate(("share", "profit gain")):
        columns |= {name: ours[:, k], f"paper's {name}": paper[:, k]}
        columns[f"difference in {name}"] = ours[:, k] - paper[:, k]
    return pd.DataFrame(columns, index=pd.Index(list(TABLE_I), name="cycle"))


def _other_figures(baseline: Result, responses: list[ImpulseResponse]) -> pd.DataFrame:
    table, deviations = baseline.table, pd.concat([each.table for each in responses])
    rivals = pd.concat(
        each.curves[each.curves.player != each.deviator].pivot(
            index="run", columns="period", values="action"
        )
        for each in responses
    )
    rows = {
        "standard deviation of the profit gain": (table.profit_gain.std(), 0.112),
        "runs in which no deviation of one period pays": ((table.one_shot_gap == 0).mean(), 0.505),
        "runs in which no deviation pays (is_nash)": (table.is_nash.mean(), np.nan),
        "change of the rival's price after a deviation": (
            (rivals[2] / rivals[1]).mean() - 1,
            -0.127,
        ),
        "deviations that do not pay": (1 - deviations.pays.mean(), 0.936),
        "periods of punishment": (deviations.length.mean(), 5.7),
    }
    figures = pd.DataFrame.from_dict(rows, "index", columns=["ours", "paper"]).rename_axis("figure")
    return figures.assign(difference=figures.ours - figures.paper)


def _figure(sweeps: dict[str, Sweep], baseline: Result, response: ImpulseResponse) -> Figure:
    figure, ((punishment, strategy), (patience, learning)) = new_figure(2, 2, figsize=(8.4, 6.2))
    plot_impulse_response(response, ax=punishment)
    plot_strategy(baseline, ax=strategy)
    plot_means(sweeps["discount"], "profit_gain", "agents.discount", ax=patience)
    plot_heatmap(
        sweeps["learning"], "profit_gain", "agents.decay", "agents.learning_rate", learning
    )
    return figure


STUDIES = [
    Study(
        "collusion",
        "Q-learners with memory keep prices high, and punish a firm that undercuts",
        tuple(f"collusion/{stem}.toml" for stem in ("baseline", "discount", "learning")),
        report,
    )
]
