"""Runs the benchmarks and prints a Markdown table. A run of every row draws the chart too."""

import argparse
import multiprocessing
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import report
from benchmarks.rows import ROWS, measure

_CHART = Path(__file__).parent.parent / "docs" / "images" / "benchmarks.png"


def main() -> None:
    listing = "\n".join(f"  {name:14}{row.__doc__}" for name, row in ROWS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"rows:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="the rows to run (default: all)")
    parser.add_argument("--chart", type=Path, help="where to draw (default for all rows: docs/images/benchmarks.png)")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"no row is called {unknown[0]}. Choose from {', '.join(ROWS)}.")
    figures, failed = [], []
    for name in options.rows or ROWS:
        print(f"{name}...", file=sys.stderr)
        # A process of its own, so that no row inherits another's threads, memory or compiled kernels.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            row = process.submit(measure, name)
        if error := row.exception():  # the other rows took minutes, and are still wanted
            traceback.print_exception(error)
            failed.append(name)
        else:
            figures += row.result()
    print(report.table(figures))
    chart = options.chart or (None if options.rows else _CHART)
    if chart and any(figure.peers for figure in figures):
        report.draw(figures, chart)
    if failed:
        sys.exit(f"These rows failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
