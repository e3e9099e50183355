"""Lists of documents and deliveries. They are filtered, counted and paged on the tallies that `stats` sums up."""
