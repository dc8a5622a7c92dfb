"""From an input to a Summary."""
