"""Payment QR codes, as a second statement of the invoice that they are printed on."""
