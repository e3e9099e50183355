"""A mail's furniture: what it quotes of other mails, its signature, and a list's footer."""
