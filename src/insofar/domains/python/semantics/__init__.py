"""What Python and its libraries mean. Everything here is trusted and frozen by digest."""
