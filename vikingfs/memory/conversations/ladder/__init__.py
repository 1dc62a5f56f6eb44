"""Rollups over the messages of all sessions: ten messages make a block, ten blocks a larger one, and so on."""
