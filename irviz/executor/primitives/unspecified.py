"""Elements that a specification leaves open."""

from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour


def unspecified(result: Any, where: Any, why: str) -> Any:
    """`result`, of which the elements at `where` may be anything."""
    if np.any(where):
        raise UndefinedBehaviour(why)
    return result
