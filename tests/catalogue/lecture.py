import learngames as lg

GAMES = {
    "ultimatum": lg.Ultimatum(),
    "ultimatum-laboratory-plans": lg.Ultimatum(laboratory=True, strategy_method=True),
    "market-population": lg.Market(n_buyers=2, population=2),
    "market-plans": lg.Market(n_buyers=3, strategy_method=True),
    "best-shot-laboratory": lg.BestShot(laboratory=True),
    "best-shot-plans": lg.BestShot(strategy_method=True),
    "centipede": lg.Centipede(),
    "centipede-plans-population": lg.Centipede(strategy_method=True, population=2),
}

RULES = {
    "erev-roth": lg.ErevRoth(strength=1, rescale=True),
    "erev-roth-modified": lg.ErevRoth(
        strength=1,
        cutoff=0.001,
        experimentation=0.05,
        forgetting=0.01,
        initial="random",
        rescale=True,
    ),
    "power-rps": lg.PowerRPS(rescale=True),
    "exponential-rps": lg.ExponentialRPS(precision=0.1),
    "cross": lg.Cross(step=0.1, rescale=True),
}
