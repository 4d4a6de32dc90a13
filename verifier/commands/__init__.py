"""The command line. It holds click code and nothing else."""
