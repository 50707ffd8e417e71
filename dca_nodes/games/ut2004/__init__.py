"""Unreal Tournament 2004, through the GameBots2004 server mod."""
