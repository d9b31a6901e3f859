"""One module for each format in which vendors are spoken to."""
