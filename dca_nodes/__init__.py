"""The D'Artagnan Cognitive Architecture: a mind made of agents, and the games it plays."""
