"""The indexing maps of a linalg op: its iteration space beside each operand."""

from irviz.views.maps.page import maps_picture, self_activating

__all__ = ["maps_picture", "self_activating"]
