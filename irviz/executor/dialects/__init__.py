"""One module or package of rules for each dialect, imported when its first op is met."""
