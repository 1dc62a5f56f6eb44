"""The owner's verbs for looking after a workspace."""
