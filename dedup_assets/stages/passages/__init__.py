"""After the eight stages: cuts bodies into passages, for those who ask."""
