"""TOML, JSON, YAML and CSV text to plain tables, with every number kept as typed."""
