"""What a note may hold besides prose, each put into words."""
