"""Time counting the partitional equilibria and finding the best, and scoring a run's language."""

import functools
import statistics

from timing import nanoseconds_per_unit

import learngames as lg
from learngames.analysis.signalling.language import language_measures

GAMES = [
    {"n_states": n_states, "bias": bias} for n_states in (6, 21, 101) for bias in (0.0, 0.01, 0.1)
] + [
    {"n_states": 101, "bias": 0.0, "n_messages": 50},
    {"n_states": 101, "bias": 0.0, "loss": "absolute"},
]


def milliseconds(work):
    return statistics.median(nanoseconds_per_unit(work) for _ in range(5)) / 1e6


def solve(settings):
    lg.partition_equilibria(lg.CheapTalk(**settings))[0].payoffs  # noqa: B018
    return 1


def score(game, policies):
    return len(language_measures(game, policies)["equilibrium"])


for settings in GAMES:
    count = lg.partition_equilibria(lg.CheapTalk(**settings)).size
    time = milliseconds(functools.partial(solve, settings))
    print(f"{settings!s:<56}{count:>10.3g} equilibria{time:>9.1f} ms", flush=True)

for n_states in (6, 21, 101):
    game = lg.CheapTalk(n_states=n_states)
    result = lg.simulate(game, lg.SoftmaxQ(decay=1e-4), runs=32, periods=100_000)
    policies = {role: policy[:, None] for role, policy in result.policies.items()}
    time = milliseconds(functools.partial(score, game, policies))
    print(f"language metrics of a run, {n_states} states: {time:.3f} ms", flush=True)
