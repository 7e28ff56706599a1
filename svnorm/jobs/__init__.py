"""Local and Slurm job arrays."""
