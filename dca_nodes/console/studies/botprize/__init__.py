"""The BotPrize as Wang et al. (2009) describe it: judges play a bot and a person, and rate both."""
