"""The filters, for the parts above retrieval."""

from ..browse.filters import Day, day_bound, parse_filters

__all__ = ["Day", "day_bound", "parse_filters"]
