"""Runs any stage by each dialect's specification. It shares no code with the compiler."""
