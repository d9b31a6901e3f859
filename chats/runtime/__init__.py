"""The turns that are running: in this process, and between processes."""
