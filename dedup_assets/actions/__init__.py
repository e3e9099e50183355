"""What people do to a home, and what it hands on: shared by the command line, the review page and the API."""
