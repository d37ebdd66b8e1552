import learngames as lg

RULES = {
    "ucb": lg.UCB(),
    "sample-average-q": lg.SampleAverageQ(decay=1e-2),
    "regret-matching": lg.RegretMatching(),
}
