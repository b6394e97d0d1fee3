"""Each member of a network, such as a station, as the others at the same time predict it."""
