"""Pictures as SVG that takes its colours from the page, and stands alone in a file."""
