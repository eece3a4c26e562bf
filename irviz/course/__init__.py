"""Exercises and their feedback."""
