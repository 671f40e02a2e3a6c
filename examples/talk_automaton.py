"""Learn an automaton from four traces, one step at a time; then decode it, damage it and run it."""

from hyperbit.symbolic.automata import Automaton

TRACES = [
    "0 c1 4",
    "0 c2 1 c1 2 c1 4",
    "0 c2 1 c2 2 c2 1 c1 3 c1 4",
    "0 c2 1 c2 2 c2 1 c2 3 c2 1 c1 2 c1 4",
]

model = Automaton()
for words in map(str.split, TRACES):
    for step in zip(words[::2], words[1::2], words[2::2], strict=False):
        model.partial_fit([step])

for state, event, next_state in model.transitions():
    print(f"{state} --{event}--> {next_state}")

damaged = model.with_bit_errors(0.1)
print("The same with 10% of the bits flipped:", damaged.transitions() == model.transitions())

execution = model.run(start="0")
for event in ["c2", "c1", "c1"]:
    (move,) = execution.step(event)
    print(f"After {event}, the state is {' or '.join(move.states)}.")
