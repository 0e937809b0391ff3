"""What Taipan has beyond CPython."""
