"""The pages for those who pay invoices: the queue, the list of invoices and the audit."""
