"""What an owner has come to know of its suppliers: bank accounts and layouts."""
