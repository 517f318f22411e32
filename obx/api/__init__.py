"""The public facade. It checks arguments, and wraps plain results to give them their views."""
