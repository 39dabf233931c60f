"""The work of each tool, from files to files: `run` takes its checked settings and returns an Outcome."""
