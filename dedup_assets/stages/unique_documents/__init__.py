"""Stage 5: makes each delivery a new document, or a duplicate of the document that it provably is.

1. `stage` takes the pending deliveries in batches.
2. `variants` gives their files a variant: a number that files share if a proof shows them to be copies.
3. `judgement` looks up who claims each delivery's bytes and variant, and `invoice_matching` who has its invoice.
   A delivery that matches nothing becomes a document, which claims those keys.
"""
