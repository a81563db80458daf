"""What lies outside a program, simulated: its inputs, its libraries and the web."""
