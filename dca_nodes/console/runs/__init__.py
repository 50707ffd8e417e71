"""Games, duels and tournaments that are started from the page. Each is a `dca` command in a process."""
