"""The real compiler, in a worker process. MLIR text goes in and `irviz.ir` snapshots come out."""
