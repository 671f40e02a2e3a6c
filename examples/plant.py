"""Watch a simulated pump and cooler: two known faults, a new one, and a sensor that dies."""

import argparse
import csv
from collections import Counter
from pathlib import Path

import numpy as np

import hyperbit as hb

TRAINING = [("normal", 1500), ("leak", 100), ("normal", 100), ("bearing", 100)]
TODAY = [("normal", 150), ("bearing", 100), ("normal", 150), ("fouling", 150), ("normal", 200)]
TODAY += [("leak", 100), ("normal", 50)]
DEAD_FROM = 620


def wander(random, rows, memory):
    values = random.normal(size=rows)
    for row in range(1, rows):
        values[row] = memory * values[row - 1] + (1 - memory**2) ** 0.5 * values[row]
    return values


def simulate(schedule, seed):
    """Return columns. The load moves every sensor further than most of the faults do."""
    random = np.random.default_rng(seed)
    fault = np.repeat(*zip(*schedule, strict=True))
    load, weather = wander(random, len(fault), 0.9), wander(random, len(fault), 0.95)
    leak, bearing, fouling = (fault == name for name in ("leak", "bearing", "fouling"))

    def measured(values, noise):
        return (values + noise * random.normal(size=len(fault))).round(3)

    return {
        "speed": measured(1450 + 60 * load, 5),
        "current": measured(21 + 2 * load + 1.5 * bearing, 0.2),
        "vibration": measured(2 + 0.2 * load + 0.5 * bearing, 0.05 + 0.4 * bearing),
        "pressure": measured(4 + 0.3 * load - 0.15 * leak, 0.04),
        "flow_in": measured(60 + 5 * load, 0.4),
        "flow_out": measured(60 + 5 * load - 4 * leak, 0.4),
        "temp_in": measured(45 + 2 * weather, 0.2),
        "temp_out": measured(30 + 1.5 * weather + load + 0.06 * fouling.cumsum() * fouling, 0.2),
        "fault": fault,
    }


def draw(path, today, found):
    import matplotlib.pyplot as plt

    figure, (top, bottom) = plt.subplots(2, figsize=(8, 4.6), sharex=True, layout="constrained")
    shown = ["vibration", "pressure", "flow_out", "temp_out"]
    for place, name in enumerate(shown):
        top.plot(
            (today[name] - np.nanmean(today[name])) / np.nanstd(today[name]) - 7 * place, lw=0.7
        )
    top.set_yticks(-7 * np.arange(len(shown)), shown)
    lanes = {f"alarm: {name}": found.fault == name for name in ("bearing", "leak", "unknown")}
    lanes["dead: pressure"] = ["pressure" in names for names in found.dead]
    bottom.eventplot([np.flatnonzero(rows) for rows in lanes.values()], linelengths=0.6, color="k")
    bottom.set_yticks(range(len(lanes)), lanes)
    bottom.set(xlabel="row", ylim=(len(lanes) - 0.5, -0.5))
    for name in ("bearing", "fouling", "leak"):
        rows = np.flatnonzero(today["fault"] == name)
        top.text(rows.mean(), 1.02, name, ha="center", transform=top.get_xaxis_transform())
        for axes in (top, bottom):
            axes.axvspan(rows[0], rows[-1], color="0.9", zorder=0)
    figure.savefig(path, dpi=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw the timeline")
    parser.add_argument("--csv", type=Path, metavar="DIR", help="where to save the tables")
    options = parser.parse_args(arguments)
    history, today = simulate(TRAINING, seed=0), simulate(TODAY, seed=1)
    today["pressure"][DEAD_FROM:] = np.nan

    monitor = hb.FaultMonitor().fit(history, "fault", normal="normal")
    found = monitor.check(today)
    for name in dict(TODAY):
        rows = today["fault"] == name
        said = Counter(found.fault[rows & found.alarm]).most_common(1)
        blamed = Counter(names[0] for names in found.sensors[rows] if names).most_common(1)
        details = "" if name == "normal" else f', mostly "{said[0][0]}" at {blamed[0][0]}'
        print(f"{name}: {found.alarm[rows].mean():.0%} of rows raise an alarm{details}")

    if options.figure:
        draw(options.figure, today, found)
    if options.csv:
        episode = simulate([("normal", 20), ("fouling", 150)], seed=2)
        for name, table in {"history": history, "today": today, "episode": episode}.items():
            with (options.csv / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])


if __name__ == "__main__":
    main()
