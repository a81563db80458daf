"""The trusted core: it imports nothing else of ours."""
