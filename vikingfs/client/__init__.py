"""Uses a workspace that another machine serves."""
