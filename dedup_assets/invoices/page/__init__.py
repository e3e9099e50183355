"""Reads an invoice from what its pages show.

`layout` places the lines, `words` looks their words up in the `vocabulary`, and `captions` finds the words that go
with a value. Each module in `fields` gathers candidates and names the clues for and against them, and `scoring`
chooses. `parts` tells the documents of a file apart, and `reader` puts the record together.
"""
