"""What a user or an admin does to stored conversations. Each action owns its writes."""
