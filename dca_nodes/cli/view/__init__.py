"""What `dca play` shows: a live screen on a terminal, and plain lines anywhere else."""
