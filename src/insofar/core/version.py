"""The version of insofar, which packaging reads and certificates record."""

VERSION = "0.1.0"
