"""The course on Windows CPython under Wine, for `make windows`."""
