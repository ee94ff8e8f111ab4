"""The saved record of a verification, and its terminal, HTML and Markdown views."""
