"""Manifests: tables in which each row is a delivery."""
