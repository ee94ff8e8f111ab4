"""Files that other programs wrote, from which `--take NAME=KEY` picks values."""
