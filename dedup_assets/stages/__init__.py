"""The eight stages and `passages`, a package each, named as their assets are.

A stage is a plain function. It finds the rows that lack its output at its version, computes them in bounded
batches outside any transaction, and writes idempotently. So a run can be killed anywhere and resumed, and the
assets, the command line and `Corpus.add` share one code path.
"""
