"""The back end that needs no server: a catalog in SQLite, keywords in tantivy and vectors in faiss."""
