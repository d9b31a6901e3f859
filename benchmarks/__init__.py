"""Timings and drills. Each starts all that it needs; docs/performance.md has the method."""
