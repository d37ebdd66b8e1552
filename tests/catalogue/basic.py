import learngames as lg

ROCK_PAPER_SCISSORS = [[1, 0, 2], [2, 1, 0], [0, 2, 1]]
RING = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (3, 2), (3, 0)]

GAMES = {
    "cheap-talk": lg.CheapTalk(n_states=3),
    "cheap-talk-noisy-graph": lg.CheapTalk(
        n_states=3, bias=[0, 0.1, 0.2, 0.3], noise=0.1, edges=RING
    ),
    "matrix": lg.MatrixGame([[5, 2], [1, 7], [2, 1]], [[3, 6], [7, 1], [6, 7]]),
    "matrix-population": lg.MatrixGame(ROCK_PAPER_SCISSORS, ROCK_PAPER_SCISSORS, population=3),
}

RULES = {
    "softmax-q": lg.SoftmaxQ(temperature=0.5, decay=1e-2),
}
