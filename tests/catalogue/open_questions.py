import learngames as lg

RULES = {
    "best-response": lg.BestResponse(),
    "epsilon-greedy-q": lg.EpsilonGreedyQ(epsilon=0.5, decay=1e-2),
}
