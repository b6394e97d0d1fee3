"""Robust coordinates and regions of point clouds."""
