"""From typed terms to Python."""
