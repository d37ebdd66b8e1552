"""How often `fit`'s intervals hold the truth, and its test errs, when sessions differ.

Each data set has 10 sessions of 6 subjects, who play 30 rounds by exponential RPS. A session's
subjects share a precision and a forgetting of their own. The truth is what the model estimates from
5,000 such sessions. The subjects come from the plain NumPy loop that the tests use.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import chdtrc

import learngames as lg

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import laboratory  # noqa: E402

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
DATA_SETS, SIZE = 200, 6
WAYS = {
    "clustered, sandwich (the default)": {},
    "clustered, 100 bootstrap samples": {"bootstrap": 100},
    "subjects as independent": {"cluster": ""},
}


def experiment(seed, sessions=10):
    effects = np.random.default_rng([seed, 1]).normal(size=(2, sessions)).repeat(SIZE, axis=1)
    learners = laboratory.exponential_rps(
        precision=0.25 * np.exp(0.4 * effects[0]), forgetting=1 / (1 + 4 * np.exp(0.6 * effects[1]))
    )
    return laboratory.play(learners, PAYOFFS.T, sessions=sessions, size=SIZE, rounds=30, seed=seed)


def fit(data, **options):
    return lg.fit(data, models="exp-rps", folds=0, starts=1, workers=1, **options)


def outcomes(seed, truth):
    data, found = experiment(seed), {}
    for way, options in WAYS.items():
        row = fit(data, **options).table.iloc[0]
        for name, value in truth.items():
            found[f"95% interval holds {name}: {way}"] = (
                row[f"{name}_low"] <= value <= row[f"{name}_high"]
            )
    test = fit(data.assign(arm=data.session % 2), by="arm").tests.iloc[0]
    found["5% test rejects equal treatments: clustered"] = test.p_value <= 0.05
    found["5% test rejects equal treatments: chi-squared"] = (
        chdtrc(2, test.likelihood_ratio) <= 0.05
    )
    return found


if __name__ == "__main__":
    truth = fit(experiment(DATA_SETS, sessions=5_000)).table.loc[0, ["precision", "forgetting"]]
    print(f"The truth: {truth.astype(float).round(4).to_dict()}", flush=True)
    rows = []
    for seed in range(DATA_SETS):
        rows.append(outcomes(seed, truth))
        if len(rows) % 50 == 0:
            shares = pd.DataFrame(rows).mean().sort_index()
            print(f"\nOf {len(rows)} data sets:\n{shares.to_string()}", flush=True)
