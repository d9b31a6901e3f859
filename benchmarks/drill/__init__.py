"""The fault drill: turns under every kind of trouble, then an audit. `make drill` runs it."""
