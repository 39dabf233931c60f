"""What every other package shares. This file imports nothing, so that --help stays quick."""
