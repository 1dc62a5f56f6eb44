"""The parts of the LangGraph store: its items as notes."""
