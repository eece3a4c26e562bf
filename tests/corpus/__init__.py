"""Small programs with their right answers and the pass at fault. README.md gives the format."""

import json
from pathlib import Path

import ml_dtypes  # noqa: F401 (registers bfloat16 with NumPy)
import numpy as np

CASES = {
    case["name"]: case for case in map(json.loads, Path(__file__).with_name("lowerings.jsonl").read_text().splitlines())
}


def arrays(records):
    return [
        np.array([float(v) if isinstance(v, str) else v for v in record["values"]], record["dtype"]).reshape(
            record["shape"]
        )
        for record in records
    ]
