from learngames.agents.regret_matching import RegretMatching
from learngames.agents.sample_average_q import SampleAverageQ
from learngames.agents.ucb import UCB

RULES = {
    "ucb": UCB(),
    "sample-average-q": SampleAverageQ(decay=1e-2),
    "regret-matching": RegretMatching(),
}
