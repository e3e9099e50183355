"""One module for each field of an invoice: its candidates, and the clues that speak for and against them."""
