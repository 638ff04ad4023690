"""Landscapes, roads, animals and money."""
