import numpy as np

import learngames as lg

GAMES = {
    "beer-quiche-noisy": lg.SenderReceiver.beer_quiche(noise=0.2),
    "public-goods-population": lg.PublicGoods(n_players=3, endowment=2, population=2),
    "volunteers-dilemma-memory": lg.VolunteersDilemma(memory=1),
    "cournot": lg.Cournot(n_firms=3, n_quantities=4, cost=[0, 1, 2]),
    "normal-form": lg.NormalForm(np.arange(36).reshape(3, 2, 3, 2) * 7 % 11),
    "pricing": lg.Pricing(n_prices=3, memory=2, cost=[1, 0.9]),
}
