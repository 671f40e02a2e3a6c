"""The chart of the ratios. It is drawn from the page's tables, so the two always agree."""

from pathlib import Path

from matplotlib.figure import Figure

from races.results import HEADER


def results_in(page: str) -> list[dict[str, str]]:
    rows = (line.strip("|").split("|") for line in page.splitlines() if line.startswith("|"))
    whole = (map(str.strip, cells) for cells in rows if len(cells) == len(HEADER))
    named = (dict(zip(HEADER, cells, strict=True)) for cells in whole)
    return [row for row in named if row["ratio"].endswith("×")]


def number(cell: str) -> float:
    return float(cell.partition("×")[0].replace(",", "") or "nan")


def draw(page: str, path: Path) -> None:
    rows = results_in(page)
    ratios, goals = ([number(row[column]) for row in rows] for column in ("ratio", "goal"))
    figure = Figure(figsize=(9, 1 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    names = [f"{row['work']}: {row['against']}" for row in rows]
    colours = ["#e69f00" if "missed" in row["goal"] else "#0072b2" for row in rows]
    axes.barh(names, [ratio - 1 for ratio in ratios], left=1, height=0.6, color=colours)
    axes.scatter(goals, names, marker="|", s=200, color="black", label="goal; orange misses it")
    for place, row in enumerate(rows):
        axes.text(1.01, place, row["ratio"], va="center", transform=axes.get_yaxis_transform())
    axes.set(xscale="log", xlabel="hyperbit is this many times as fast")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.invert_yaxis()
    figure.legend(loc="outside upper right")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
