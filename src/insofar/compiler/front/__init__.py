"""From the syntax tree to typed terms with no ghost code."""
