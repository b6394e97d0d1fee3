"""What a depth is, and how the features get depths, orders and central curves from one."""
