"""The values of a theory's own definitions: from its data alone, or from what an engine gives."""
