"""The only package that knows any paper."""
