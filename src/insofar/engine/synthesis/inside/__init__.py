"""Copied into the sandbox and run there, so it imports only itself and the standard library."""
