"""Our own tables: their headers, their columns, and how they are written and read."""
