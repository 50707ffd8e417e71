"""Training the neural players: examples from traces and from the planner, and runs that can be resumed."""
