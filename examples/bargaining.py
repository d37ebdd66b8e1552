"""Why do learners reach a one-sided equilibrium in a market, but not in an ultimatum?

Run with `python examples/bargaining.py`. It prints two tables and saves `bargaining.png`.
"""

from matplotlib import pyplot

import learngames as lg

rule = lg.ErevRoth(experimentation=0.05, forgetting=0.001, initial="random")
games = {
    "demand": lg.Ultimatum(strategy_method=True, population=10),
    "price": lg.Market(strategy_method=True, n_buyers=9),
}
figure, axes = pyplot.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")

for ax, (measure, game) in zip(axes, games.items(), strict=True):
    result = lg.simulate(game, rule, runs=100, periods=1000, record=[1, 3, 10, 30, 100, 300, 1000])
    equilibrium = lg.subgame_perfect(game).outcome[measure]

    print(f"\n{game.name}: the subgame-perfect {measure} is {equilibrium:g}")
    print(result.curves.groupby("period")[[measure, "rejection_rate"]].mean().round(2))

    lg.plots.plot_learning_curve(result, measure, ax=ax)
    ax.axhline(equilibrium, color="black", linestyle=":")
    ax.set(title=game.name, xscale="log", ylim=(4, 10))

# A responder loses little by rejecting a greedy demand, so it is slow to learn to accept it, and
# proposers learn first not to make it. In the market, only the highest bid is ever rewarded.
figure.savefig("bargaining.png", dpi=150)
