"""The stepgist command. Heavy imports wait until a command runs."""
