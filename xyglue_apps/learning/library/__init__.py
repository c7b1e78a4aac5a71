"""The template library: what earns credit, what matches a goal, and what people may change."""
