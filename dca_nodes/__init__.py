"""The D'Artagnan Cognitive Architecture: a mind made of agents, and the games it plays.

docs/api.md lists the public modules and names. All others are private.
"""
