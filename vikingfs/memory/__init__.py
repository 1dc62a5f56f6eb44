"""An agent's memory, all of it markdown in the tree: curated entries, sessions, the ladder, people and skills."""
