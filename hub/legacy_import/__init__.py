"""Copy in the database of the original AI Model Hub, the Java service."""
