"""What flows through an engine: the Blocks protocol, block types and table schemas."""
