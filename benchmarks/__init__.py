"""irviz's speed beside its peers. `python -m benchmarks --help` lists the rows, and docs/performance.md the method."""
