"""What each call to a vendor used."""
