"""The parts of `unique_documents`: the rules, the keys they give, and the judgement of one batch."""
