"""What is reported about turns."""
