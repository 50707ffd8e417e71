"""The bootstrap: the one process on each host that starts, watches and stops the others."""
