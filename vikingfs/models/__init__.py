"""Talks to tokenizers, embedders, the reranker and the chat model."""
