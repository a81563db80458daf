"""Packs a folder into an archive."""

import os


def backup(name):
    os.system(f"tar czf out.tgz {name}")
