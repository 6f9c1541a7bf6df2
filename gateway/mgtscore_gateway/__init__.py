"""The gRPC gateway: its service, its pools of workers and its jobs."""
