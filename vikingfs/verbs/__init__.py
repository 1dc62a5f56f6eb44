"""What the faces may ask of a workspace."""
