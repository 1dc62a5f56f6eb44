"""The text of files that are not notes: PDF, Word, HTML, canvases and source code."""
