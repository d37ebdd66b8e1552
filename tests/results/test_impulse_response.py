import numpy as np
import pytest
from own_states import GRIM, TIT_FOR_TAT, Fishery, dilemma

import learngames as lg
from learngames.results.impulse_response import impulse_response

QUICK = lg.EpsilonGreedyQ(learning_rate=0.15, decay=2e-4, discount=0.9, initial="expected")


def by_player(response, column):
    return response.curves.groupby(["player", "period"])[column].mean().unstack().to_numpy()


def test_win_stay_lose_shift_punishes_once():
    result = lg.simulate(dilemma(), np.eye(2)[[0, 1, 1, 0]], runs=2, periods=5)
    response = impulse_response(result, periods=4, player="column_0")
    assert by_player(response, "action").tolist() == [[0, 1, 1, 0, 0], [0, 0, 1, 0, 0]]
    assert by_player(response, "payoff").tolist() == [[3, 5, 1, 3, 3], [3, 0, 1, 3, 3]]
    assert response.table[["gain", "pays", "length"]].iloc[0].tolist() == [2, 1, 3]


def test_a_deviation_can_start_another_cycle():
    result = lg.simulate(dilemma(), {"row": TIT_FOR_TAT, "column": GRIM}, runs=16, periods=5)
    response, peaceful = impulse_response(result, action=1), result.table.state == 0
    assert 0 < peaceful.sum() < 16
    assert response.table.length.tolist() == np.where(peaceful, 3, 1).tolist()


def test_prices_follow_the_learned_strategies():
    game = lg.Pricing(n_prices=6, cost=[1, 0.9])
    result = lg.simulate(game, QUICK, runs=8, periods=30_000, stop="greedy")
    response = impulse_response(result, periods=250, player="firm_1")
    assert result.table.cycle_length.max() > 1

    def play(greedy, first, second, periods):
        for _ in range(periods):
            first, second = greedy[0, first * 6 + second], greedy[1, second * 6 + first]
            yield first, second

    for run, greedy in enumerate(result.policies["firm"].argmax(axis=-1)):
        settled = list(play(greedy, *divmod(result.table.state[run], 6), 80))
        prices, gains = [], []
        for usual in settled[-int(result.table.cycle_length[run]) :]:
            forced = usual[0], game.profits[1, usual[0]].argmax()
            paths = np.array([[start, *play(greedy, *start, 249)] for start in (usual, forced)])
            prices.append(game.prices[[0, 1], paths[1]])
            kept, deviated = game.profits[1, paths[..., 0], paths[..., 1]] @ 0.9 ** np.arange(250)
            gains.append(0.1 * (deviated - kept))
        curves = response.curves.query("run == @run and period > 0")
        assert curves.action.to_numpy() == pytest.approx(np.mean(prices, axis=0).ravel())
        assert response.table.gain[run] == pytest.approx(np.mean(gains), abs=1e-9)
        assert response.table.pays[run] == pytest.approx(np.mean(np.array(gains) > 1e-9))
    never_pays = (response.table.pays == 0) | (result.table.one_shot_gap > 0)
    assert never_pays.all()


def test_chance_is_averaged_exactly():
    """The trawler takes one fish of a full stock, which then is full again with chance 0.6."""
    agents = {"trawler": [1, 0, 0], "skiff": np.eye(2)[[0, 0, 0, 0, 1]]}
    result = lg.simulate(Fishery(), agents, runs=8, periods=50)
    response = impulse_response(result, periods=2, action=2)
    alive = response.curves[response.curves.run == result.table.stock.idxmax()]
    # From a stock of 4 (60% of rounds) or 3, one fish is left, and the skiff waits.
    assert alive.payoff.tolist() == pytest.approx([0, 0.9, 2, 0.9, 0, 0])
    assert np.isnan(response.table.length[result.table.stock.idxmax()])


def test_the_plots():
    game = lg.Pricing(n_firms=3, n_prices=3)
    undercut = np.eye(3)[[max(min(a, b) - own, 0) for own, a, b in np.ndindex(3, 3, 3)]]
    result = lg.simulate(game, undercut, runs=2, periods=9)
    shown = (
        lg.plots.plot_strategy(result, 1, "firm_2", lg.plots.new_figure()[1]).images[0].get_array()
    )
    assert shown.tolist() == game.prices[0, [[0, 0, 0], [1, 0, 0], [2, 1, 0]]].tolist()
    response = impulse_response(result, 3, player="firm_1", action=2)
    ax = lg.plots.plot_impulse_response(response, ax=lg.plots.new_figure()[1])
    lines = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert lines["firm_1 (deviates)"] == pytest.approx(game.prices[0, [0, 2, 0, 0]])
    assert lines["Nash"][0] == pytest.approx(game.nash_prices[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"periods": 0}, "above 0"),
        ({"periods": 10**9}, "20,000,000 rows"),
        ({"player": "row"}, "did you mean 'row_0'"),
        ({"action": 2}, "from 0 to 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lg.InputError, match=message):
        impulse_response(lg.simulate(dilemma(), GRIM, periods=1), **options)


def test_it_needs_a_state():
    with pytest.raises(lg.InputError, match="without memory or a state"):
        impulse_response(lg.simulate(dilemma(memory=0), [1, 0], periods=1))
