"""The scoring path, and the actors and cache that run it in a cluster."""
