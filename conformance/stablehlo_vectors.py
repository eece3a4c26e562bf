"""StableHLO's own test vectors: `python -m conformance.stablehlo_vectors PATH [--lower]`.

PATH is a folder such as `stablehlo/testdata` in openxla/stablehlo. Each program in it checks its own result.
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from typing import Any

import irviz

_CHECK = re.compile(r"^\s*stablehlo\.custom_call @check\..*$", re.MULTILINE)


def fault(text: str) -> str | None:
    """Why the executor does not get this vector right, if it does not."""
    if not _CHECK.search(text):
        return "it checks nothing"
    try:
        irviz.lower(text, passes=[]).stages[0].run()
    except irviz.IrvizError as error:
        return str(error)
    return None


def run(path: str | Path, lower: bool = False) -> dict[str, Any]:
    """The figures. With `lower`, each vector is also taken down to loops, without its check, and judged."""
    vectors = {file.stem: file.read_text(encoding="utf-8") for file in sorted(Path(path).glob("*.mlir"))}
    if not vectors:
        raise irviz.IrvizError(f"{path} has no .mlir files. Pass the stablehlo/testdata folder of openxla/stablehlo.")
    wrong = {name: why for name, text in vectors.items() if (why := fault(text))}
    figures = {"vectors": len(vectors), "right": len(vectors) - len(wrong), "wrong": wrong}
    if lower:
        verdicts = {name: irviz.lower(_CHECK.sub("", text)).check() for name, text in vectors.items()}
        figures["outcomes"] = dict(Counter(verdict.outcome for verdict in verdicts.values()))
        figures["alarms"] = {
            name: f"{verdict.outcome} at {verdict.culprit}"
            for name, verdict in verdicts.items()
            if verdict.outcome not in ("agrees", "incomplete")
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--lower", action="store_true", help="also lower each vector to loops and check every stage")
    arguments = parser.parse_args()
    try:
        figures = run(arguments.path, arguments.lower)
    except irviz.IrvizError as error:
        parser.error(str(error))
    print(f"{figures['right']} of {figures['vectors']} vectors are right at the input stage")
    for name, why in figures["wrong"].items():
        print(f"  {name}: {why}")
    if arguments.lower:
        print("Lowered to loops:", ", ".join(f"{count} {outcome}" for outcome, count in figures["outcomes"].items()))
        for name, alarm in figures["alarms"].items():
            print(f"  {name}: {alarm}")


if __name__ == "__main__":
    main()
