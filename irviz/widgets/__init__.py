"""State and events. The drawing is done in `irviz.views`."""
