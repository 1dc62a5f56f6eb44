"""What is known of peers."""
