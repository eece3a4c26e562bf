"""Why a lowering failed, in plain words. Each cause is worked out from the IR: no bug is known by name."""

from irviz.analysis.explanations.case import Case, Explanation
from irviz.analysis.explanations.causes import explain
from irviz.analysis.explanations.unread import warnings

__all__ = ["Case", "Explanation", "explain", "warnings"]
