"""Files on disk: safe paths, ignore rules, markdown, atomic writes and history."""
