"""Pure text algorithms: normalising, boilerplate and MinHash."""
