"""What every layer stands on: errors, ids, the database and HTTP."""
