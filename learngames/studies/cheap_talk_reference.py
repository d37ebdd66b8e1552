"""Published results and those of the authors' program, to set ours beside."""

from typing import NamedTuple

import numpy as np
import pandas as pd

PAPER = 'Condorelli and Furlan (2024), "Cheap Talking Algorithms", arXiv:2310.07867'
PROGRAM = (
    "github.com/massimilianofurlan/rl_cheap_talk at commit 29d4ac6, "
    "with a stopping window of 10,000 periods"
)

MODAL_INFORMATION = {
    (0.0, 0.01): 1.0,
    (0.015, 0.025): 0.8710,
    (0.03, 0.045): 0.7421,
    (0.05, 0.05): 0.6934,
    (0.055, 0.105): 0.5645,
    (0.11, 0.17): 0.3552,
    (0.175, 0.295): 0.2515,
    (0.305, 0.5): 0.0,
}
"""The steps of the paper's Figure 6, by their first and last bias, each known to within 0.005."""

SHARE_IN_EQUILIBRIUM = pd.DataFrame(
    [
        [0.56, 0.85, 0.96, 0.98, 0.99],
        [0.80, 0.94, 0.98, 0.99, 0.99],
        [0.88, 0.95, 0.97, 0.98, 0.99],
        [0.86, 0.93, 0.97, 0.98, 0.99],
        [0.63, 0.76, 0.87, 0.93, 0.97],
    ],
    index=[0.025, 0.05, 0.1, 0.2, 0.4],
    columns=[2e-5, 1e-5, 5e-6, 2.5e-6, 1.25e-6],
)
"""The paper's Figure 2 by learning rate and decay: the mean of each curve over its 51 biases."""

METRICS = ["payoff_sender", "payoff_receiver", "mutual_information", "is_nash", "periods"]
# The authors' program computes in float32, so even a constant outcome differs from ours by this.
ROUNDING = 1e-6


class Reference(NamedTuple):
    """The mean and standard deviation of `METRICS` over runs of the authors' program, by bias."""

    runs: int
    means: dict[float, tuple[float, ...]]
    deviations: dict[float, tuple[float, ...]]

    def compare(self, table: pd.DataFrame) -> pd.DataFrame:
        """For each bias and metric: both means, and their gap in standard errors.

        Rare outcomes make up much of the spread, so the larger standard deviation stands for both.
        """
        rows = []
        for bias, means in self.means.items():
            runs = table.loc[table["game.bias"] == bias, METRICS].astype(float)
            if runs.empty:
                continue
            spread = np.maximum(runs.std(ddof=0), self.deviations[bias])
            errors = spread * np.sqrt(1 / len(runs) + 1 / self.runs) + ROUNDING
            for metric, theirs, ours in zip(METRICS, means, runs.mean(), strict=True):
                rows.append((bias, metric, ours, theirs, (ours - theirs) / errors[metric]))
        return pd.DataFrame(rows, columns=["bias", "metric", "ours", "authors", "gap"])


PAPER_SCHEDULE = Reference(
    runs=120,
    means={
        0: (-4.47602e-05, -4.47602e-05, 0.998926, 0.991667, 846702),
        0.05: (-0.0148108, -0.0123138, 0.675647, 1, 833034),
        0.1: (-0.0274993, -0.0175009, 0.555767, 1, 861047),
        0.15: (-0.0590558, -0.0367225, 0.355247, 0.983333, 827893),
        0.2: (-0.106622, -0.0666816, 0.251463, 0.991667, 861687),
        0.25: (-0.129107, -0.0666816, 0.251463, 0.991667, 862319),
        0.3: (-0.163051, -0.0826564, 0.160954, 0.225, 856093),
        0.35: (-0.239167, -0.116667, 0, 1, 827322),
        0.4: (-0.276667, -0.116667, 0, 1, 828810),
        0.45: (-0.319167, -0.116667, 0, 1, 833809),
        0.5: (-0.366667, -0.116667, 0, 1, 857495),
    },
    deviations={
        0: (0.000302984, 0.000302984, 0.0117716, 0.0909059, 4658),
        0.05: (0.00373669, 0.00373629, 0.0662605, 0, 9293),
        0.1: (0.00401472, 0.00401181, 0.0419373, 0, 14868),
        0.15: (0.000857058, 0.000428465, 6.5515e-07, 0.128019, 16509),
        0.2: (0.000456142, 0.000152047, 0, 0.0909059, 13996),
        0.25: (0.000608199, 0.00015205, 0, 0.0909059, 14179),
        0.3: (0.0225789, 0.0154541, 0.0756969, 0.417582, 18352),
        0.35: (0, 0, 0, 0, 3198),
        0.4: (0, 0, 0, 0, 6962),
        0.45: (0, 0, 0, 0, 14984),
        0.5: (0, 0, 0, 0, 68851),
    },
)

SLIDES_SCHEDULE = Reference(
    runs=400,
    means={
        0: (-4.16867e-05, -4.16867e-05, 0.998388, 0.9975, 145055),
        0.1: (-0.0252292, -0.0177736, 0.571306, 0.3375, 144661),
        0.2: (-0.0893875, -0.0579625, 0.293178, 0.1475, 145563),
        0.3: (-0.151854, -0.0723042, 0.230786, 0.2275, 145318),
        0.4: (-0.275996, -0.116496, 0.00110672, 0.9925, 148261),
    },
    deviations={
        0: (0.000370805, 0.000370805, 0.0143447, 0.0499375, 1857),
        0.1: (0.00162957, 0.00154778, 0.0267923, 0.472857, 2297),
        0.2: (0.0175233, 0.0132881, 0.0588224, 0.354604, 4178),
        0.3: (0.0153964, 0.0104335, 0.0564098, 0.419218, 4445),
        0.4: (0.00808623, 0.00210555, 0.0142505, 0.0862772, 8742),
    },
)
