"""How a run comes by its Brief: from the three agents, from a template, or from a file."""
