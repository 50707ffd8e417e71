"""Human trials and BotPrize contests, and the folder that keeps their results."""
