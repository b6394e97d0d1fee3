"""The summaries on bare arrays."""
