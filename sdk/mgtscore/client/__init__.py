"""The blocking and the asynchronous client, and what they share."""
