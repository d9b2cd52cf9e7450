"""Runs the benchmark program and reports its results; scripts/benchmark is the way in."""
