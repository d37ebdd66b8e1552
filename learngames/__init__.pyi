from . import ops as ops
from .agents.agent import Agent as Agent
from .agents.fixed import FixedPolicy as FixedPolicy
from .agents.outcome import Outcome as Outcome
from .agents.rule import Rule as Rule
from .agents.softmax_q import SoftmaxQ as SoftmaxQ
from .envs.aec import GameEnv as GameEnv
from .errors import InputError as InputError
from .games.base import Game as Game
from .games.cheap_talk import CheapTalk as CheapTalk
from .games.matrix import MatrixGame as MatrixGame
from .player import Player as Player
from .results.result import Result as Result
from .runners.simulate import simulate as simulate

__version__: str
