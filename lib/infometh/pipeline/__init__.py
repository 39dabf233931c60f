"""The parts of methyl-run: checks of the files, the plan, its jobs and the output folder."""
