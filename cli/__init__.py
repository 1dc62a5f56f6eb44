"""The `vikingfs` command: thin wrappers around `Workspace`."""
