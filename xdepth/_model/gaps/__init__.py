"""What a curve's own values, and the curves like it or next to it, say about its gaps."""
