"""A tour of the algebra: bind, bundle and permute, each measured beside what theory expects."""

import argparse
from pathlib import Path

import hyperbit as hb
from hyperbit.core.noise import flip_bits

space = hb.Space(dim=10_000, seed=0)


def tour():
    a, b, c = space[["a", "b", "c"]]
    near_a = flip_bits(a, 0.1)
    laws = {
        "Two names are unrelated": (a, b, 0.5),
        "A binding is unlike its inputs": (a ^ b, a, 0.5),
        "Binding again undoes it": (a ^ b ^ b, a, 0),
        "Binding keeps distances": (a ^ c, near_a ^ c, hb.distance(a, near_a)),
        "A bundle is like its members": (hb.bundle([a, b, c]), a, hb.theory.member_distance(3)),
        "A shift is unlike its input": (hb.permute(a), a, 0.5),
        "Shifting back undoes it": (hb.permute(hb.permute(a, 3), -3), a, 0),
        "A shift gives a binding an order": (hb.permute(a) ^ b, hb.permute(b) ^ a, 0.5),
    }
    print(f"{'':34}distance  expected")
    for law, (left, right, expected) in laws.items():
        print(f"{law:34}{hb.distance(left, right):8.3f}{expected:10.3f}")


def one_vector_holds_a_record():
    fields = {"name": "Pat", "sex": "male", "age": "66"}
    record = hb.bundle(space[fields.keys()] ^ space[fields.values()])
    memory = hb.ItemMemory(space, [*fields.values(), "Kim", "female", "41"])
    print("\nA record, read back after 30% of its bits were flipped:")
    for role in [*fields, "height"]:
        match = memory.clean_up(flip_bits(record, 0.3) ^ space[role])
        print(f"  {role}:", f"{match.name}, at {match.sigmas:.0f} sigmas" if match else "nothing")
    print(f"\nAmong 1,000 items, a bundle holds {hb.theory.capacity(space.dim, 1000)} members.")
    print(f"To hold 500, it needs {hb.theory.required_dim(500, 1000):,} bits.")


def draw(path):
    import matplotlib.pyplot as plt

    counts, strangers = range(1, 122, 2), space.random(200, "strangers")
    figure, axes = plt.subplots(figsize=(6, 3.2), layout="constrained")
    for count in counts:
        members = space.random(count, f"{count} members")
        for vectors, colour in [(strangers, "C7"), (members, "C0")]:
            distances = hb.distance(hb.bundle(members), vectors)
            axes.plot([count] * len(vectors), distances, ".", color=colour, markersize=1.5)
    axes.plot(counts, [hb.theory.member_distance(count) for count in counts], "C1")
    axes.legend(axes.lines[-3:], ["strangers", "members", "theory"], markerscale=5)
    axes.set(xlabel="members of the bundle", ylabel="distance from the bundle", ylim=(0.23, 0.53))
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw how a bundle fills up")
    figure = parser.parse_args().figure
    tour()
    one_vector_holds_a_record()
    if figure:
        draw(figure)
