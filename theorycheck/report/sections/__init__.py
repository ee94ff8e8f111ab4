"""The parts of a report, each from a `Reading` to the nodes of a document."""
