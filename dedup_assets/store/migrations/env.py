"""Alembic runs this file. `format.migrate` hands it a connection, in a transaction that is committed by the ledger.

A new format is a revision in `versions/`, numbered after the last, with the same change in `schema/` and the new
number in `format.FORMAT`. What a released revision does never changes.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
