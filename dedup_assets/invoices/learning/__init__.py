"""Reads an invoice in the light of its supplier's earlier ones, after the page reader has had its turn.

`sheet` prepares a file's lines. `letterhead` tells whether two files have one issuer and one layout, and `anchors`
finds a value again by its caption. `lessons` makes a lesson of a corrected or a fully read invoice, and `reading`
applies lessons to another. `learned` is the stored result, and the only module that is cheap to import.
"""
