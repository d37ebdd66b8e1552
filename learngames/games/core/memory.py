"""The last rounds' actions as a number: the state of a game with `memory`."""

import math
from collections.abc import Callable, Sequence

from learngames.games.core.moves import Choice, End, Match
from learngames.ops import Value


class Memory:
    """Numbers the states of a game whose seats have these numbers of `actions`.

    A state is a mixed-radix number: the game's own state, then each remembered round, oldest
    first, with its actions in seat order. The arithmetic serves ints, arrays and lanes alike.
    """

    def __init__(self, actions: Sequence[int], rounds: int, own_states: int) -> None:
        self.actions, self.rounds, self.own_states = tuple(actions), rounds, own_states
        self.profiles = math.prod(actions)
        self.histories: int = self.profiles**rounds
        self.strides = [math.prod(actions[seat + 1 :]) for seat in range(len(actions))]

    def own_state(self, state: Value) -> Value:
        return state // self.histories if self.own_states > 1 else 0

    def next_state(self, state: Value, own_state: Value, profile: Value) -> Value:
        """After a round with this profile of actions, which led to the game's `own_state`."""
        kept = state % (self.histories // self.profiles) if self.rounds > 1 else 0
        return own_state * self.histories + kept * self.profiles + (profile if self.rounds else 0)

    def observation(self, seat: int, state: Value) -> Value:
        """The state with the seat's own action moved to the front of each round."""
        actions, earlier_profiles, seen = self.actions[seat], math.prod(self.actions[:seat]), state
        for age in range(self.rounds if seat else 0):
            stride = self.strides[seat] * self.profiles**age
            digits = state // stride
            if age < self.rounds - 1 or self.own_states > 1:
                digits = digits % (earlier_profiles * actions)
            earlier = digits // actions
            own = digits - earlier * actions
            seen = seen + (own * earlier_profiles + earlier - digits) * stride
        return seen

    def match(self, play: Callable[[Value], Match], state: Value) -> Match:
        """The match that `play` starts from the game's own state, with the past in view."""
        match, answer, profile = play(self.own_state(state)), None, 0
        while True:
            try:
                move = match.send(answer)
            except StopIteration as stop:
                return End(stop.value.payoffs, self.next_state(state, stop.value.state, profile))
            if isinstance(move, Choice):
                answer = yield Choice(move.seat, self.observation(move.seat, state))
                profile = profile + answer * self.strides[move.seat]
            else:
                answer = yield move
