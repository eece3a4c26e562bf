"""Array operations that the rules of several dialects share."""
