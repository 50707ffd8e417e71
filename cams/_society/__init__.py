"""What a society is: its description, its file, its checks and the wiring that follows."""
