"""Train a sender and a receiver in a plain PettingZoo loop, then print and plot their language."""

import matplotlib.pyplot as plt
import pettingzoo

import learngames as lg  # registers the environments

BIAS = 0.1
ROUNDS = 200_000

env = pettingzoo.make("aec", "learngames/cheap_talk-v0", bias=BIAS)
game = env.unwrapped.game

# Exploration fades five times faster than in the paper, to keep the example short.
rule = lg.SoftmaxQ(learning_rate=0.1, temperature=0.1, decay=2.5e-5)
agents = {f"{role}_0": lg.Agent(rule, game.player(role), seed=0) for role in game.roles}

for episode in range(ROUNDS):
    env.reset(seed=0 if episode == 0 else None)
    for name in env.agent_iter():
        observation, payoff, terminated, truncated, _ = env.last()
        if terminated or truncated:
            agents[name].learn(payoff)
            env.step(None)
        else:
            env.step(agents[name].act(observation))
env.close()

sender, receiver = agents["sender_0"].policy, agents["receiver_0"].policy
print(f"The language after {ROUNDS:,} rounds at bias {BIAS}:")
for state, chances in zip(game.states, sender, strict=True):
    messages = [message for message, chance in enumerate(chances) if chance > 0.05]
    action = chances @ receiver @ game.actions
    print(
        f"  state {state:.1f} -> message {' or '.join(map(str, messages))} -> action {action:.2f}"
    )

lg.plots.plot_language(game, {"sender": sender, "receiver": receiver})
plt.savefig("cheap_talk_language.png", dpi=150)
print("The plot, with messages renumbered in order of state, is in cheap_talk_language.png")
