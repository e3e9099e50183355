"""What a file says about paying it: the invoices that it names, why it is not owed, and whether it may be a bill."""
