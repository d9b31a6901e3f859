"""The chat page: a client of the public API, and of nothing else once it is signed in."""
