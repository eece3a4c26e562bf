"""The figures as a Markdown table and as a chart."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.measuring import Figure

_OURS, _PEERS = "#0b6bcb", "#a9b1ba"
_COLUMNS = 3


def _amount(value: float | None, unit: str = "s") -> str:
    if value is None:
        return "not run"
    if unit == "s" and value < 1:
        value, unit = (value * 1e6, "µs") if value < 1e-3 else (value * 1e3, "ms")
    return f"{value:.3g}{'' if unit == 'x' else ' '}{unit}"


def table(figures: Sequence[Figure]) -> str:
    rows = [["Work", "irviz", "Peers", "Target", "Met"], ["---"] * 5]
    for figure in figures:
        peers = ", ".join(f"{name} {_amount(value)}" for name, value in figure.peers.items())
        met = {True: "yes", False: "**no**", None: ""}[figure.met]
        rows.append([figure.work, _amount(figure.ours, figure.unit), peers, figure.target, met])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw(figures: Sequence[Figure], path: Path) -> None:
    """A panel for each figure that has peers."""
    from matplotlib.figure import Figure as Chart

    raced = [figure for figure in figures if figure.peers]
    rows = [raced[start : start + _COLUMNS] for start in range(0, len(raced), _COLUMNS)]
    heights = [max(len(figure.peers) for figure in row) + 1 for row in rows]
    chart = Chart(figsize=(12, 0.27 * sum(heights) + 0.45 * len(rows) + 0.4), layout="constrained")
    chart.suptitle("Time taken: shorter is better. Each panel has its own scale.")
    grid = chart.add_gridspec(len(rows), _COLUMNS, height_ratios=heights)
    for position, figure in enumerate(raced):
        panel = chart.add_subplot(grid[divmod(position, _COLUMNS)])
        times = {"irviz": figure.ours or 0, **figure.peers}
        bars = panel.barh(list(times), list(times.values()), color=[_OURS] + [_PEERS] * len(figure.peers))
        panel.bar_label(bars, [_amount(value) for value in times.values()], padding=3)
        panel.set(xlim=(0, 1.35 * max(times.values())), xticks=[], frame_on=False)
        panel.set_title(figure.work, loc="left", fontsize=10, fontweight="bold")
        panel.tick_params(length=0)
        panel.invert_yaxis()
    chart.savefig(path, dpi=110)
