"""Fitting: one likelihood against a plain loop, and all models and options as the data grows."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import compare

import learngames as lg

PAYOFFS = np.array([[1, 0, 2], [2, 1, 0], [0, 2, 1]])
ROCK_PAPER_SCISSORS = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
CENTIPEDE = lg.Centipede(strategy_method=True)
SUBJECTS, ROUNDS = 72, 300


def plain_rps(panel, rule):
    total = 0.0
    for start, length in zip(panel.starts, panel.lengths, strict=True):
        propensities = np.full(panel.player.actions, rule.strength / panel.player.actions)
        for row in range(start, start + length):
            action = panel.actions[row]
            total += np.log(propensities[action] / propensities.sum())
            propensities[action] += panel.payoffs[row]
            propensities *= 1 - rule.forgetting
    return total


def plain_ewa(panel, rule):
    total = 0.0
    for start, length in zip(panel.starts, panel.lengths, strict=True):
        attractions, experience = np.zeros(panel.player.actions), 1.0
        for row in range(start, start + length):
            action = panel.actions[row]
            weights = np.exp(rule.precision * (attractions - attractions.max()))
            total += np.log(weights[action] / weights.sum())
            gains = rule.imagination * panel.forgone[panel.opponents[row]]
            gains[action] = panel.payoffs[row]
            kept = rule.retention * experience
            experience = kept * (1 - rule.cumulation) + 1
            attractions = (kept * attractions + gains) / experience
    return total


def time_one_evaluation(title, choices, game, name, plain):
    """Through the call that the optimiser makes, which builds the rule and starts each subject."""
    fits = lg.fit(choices, game, models=name, folds=0, pooled=True)
    (estimate,), panels = fits.estimates, fits.choices.panels
    model, settings, rule = estimate.model, estimate.settings, fits.rule(name)
    expected = sum(plain(panel, rule) for panel in panels)
    np.testing.assert_allclose(fits.table.log_likelihood[0], expected, rtol=1e-9)

    def ours():
        for panel in panels * 200:
            model.score(settings, panel)
        return 200 * len(choices)

    def baseline():
        for panel in panels:
            plain(panel, rule)
        return len(choices)

    compare(f"One likelihood, {name}, {title} (a choice)", ours, baseline)


def time_all_models(title, choices, game):
    """From a CSV file to the table, with five-fold cross-validation, on two threads."""
    with tempfile.TemporaryDirectory() as folder:
        choices.to_csv(path := Path(folder, "choices.csv"), index=False)
        wall, processor = time.perf_counter(), time.process_time()
        fits = lg.fit(path, game, pooled=True, workers=2)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(
        f"All {len(fits.table)} models, {title}, {len(choices):,} choices: {wall:.1f} s "
        f"({processor:.1f} s of processor time)",
        flush=True,
    )
    return wall


def time_options(choices):
    """What each option adds to one model's fit, on one thread."""
    choices = choices.assign(arm=choices.subject % 2)
    for title, options in {
        "ewa": {},
        "ewa, 200 bootstrap samples": {"bootstrap": 200},
        "ewa, first attractions estimated": {"initial": "estimated"},
        "ewa, two treatments and their test": {"by": "arm"},
        "ewa+rps, a mixture": {"models": "ewa+rps"},
        "softmax-q": {"models": "softmax-q"},
    }.items():
        start = time.process_time()
        lg.fit(choices, ROCK_PAPER_SCISSORS, workers=1, **{"models": "ewa"} | options)
        print(f"{title}, {len(choices):,} choices: {time.process_time() - start:.2f} s", flush=True)


def repeated(choices, times):
    """More subjects with the same histories, so that the searches are equally hard."""
    return pd.concat(choices.assign(subject=choices.subject + k * SUBJECTS) for k in range(times))


if __name__ == "__main__":
    size = {"subjects": SUBJECTS, "rounds": ROUNDS}
    three = lg.simulate_choices(ROCK_PAPER_SCISSORS, lg.EWA(precision=2), **size).drop(
        columns="role"
    )
    seven = lg.simulate_choices(CENTIPEDE, lg.ErevRoth.rps(), **size)
    time_all_models("3 strategies, first use", three, ROCK_PAPER_SCISSORS)
    time_all_models("7 strategies, first use", seven, CENTIPEDE)
    small = time_all_models("3 strategies", three, ROCK_PAPER_SCISSORS)
    large = time_all_models("3 strategies", repeated(three, 10), ROCK_PAPER_SCISSORS)
    print(f"Ten times the choices take {large / small:.1f} times as long")
    time_options(three.query("round <= 30"))
    time_options(three)
    for name, plain in (("rps", plain_rps), ("ewa", plain_ewa)):
        time_one_evaluation("3 strategies", three, ROCK_PAPER_SCISSORS, name, plain)
        time_one_evaluation("7 strategies", seven, CENTIPEDE, name, plain)
