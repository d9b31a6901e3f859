"""Questions and answers, and the pipeline that makes a turn."""
