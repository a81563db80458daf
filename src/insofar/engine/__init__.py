"""Takes files through a domain and the core to their verdicts."""
