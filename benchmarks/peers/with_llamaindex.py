"""PDFs to passages in LlamaIndex at its fastest, on two workers: FOLDER STORE OUTPUT.

It has its fastest PDF reader, and counts words instead of tokens. Pages carry no metadata, so that the docstore knows
a copy's pages and they are not split. Neither a cache nor the pages' text is stored.
"""

import sys
from pathlib import Path

from llama_index.core import SimpleDirectoryReader, set_global_tokenizer
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.readers.file import PyMuPDFReader
from orjson import dumps

WORDS = 120
"""At most. Its passages are then as long as ours on average."""

set_global_tokenizer(str.split)  # The workers would drop a splitter's own.

if __name__ == "__main__":
    folder, store, output = map(Path, sys.argv[1:])
    reader = SimpleDirectoryReader(folder, filename_as_id=True, file_extractor={".pdf": PyMuPDFReader()})
    pages = reader.load_data(num_workers=2)
    for page in pages:
        # Its hash of a text with a lone surrogate would raise.
        page.set_content(page.text.encode(errors="replace").decode())
        page.metadata = {}
    splitter = SentenceSplitter(chunk_size=WORDS, chunk_overlap=0, include_prev_next_rel=False)
    pipeline = IngestionPipeline(
        transformations=[splitter],
        docstore=SimpleDocumentStore(),
        docstore_strategy=DocstoreStrategy.DUPLICATES_ONLY,
        disable_cache=True,
    )
    if store.exists():
        pipeline.load(str(store))
    nodes = pipeline.run(documents=pages, store_doc_text=False, num_workers=2)
    passages = {node.text: node.ref_doc_id for node in nodes}
    output.write_bytes(b"".join(dumps({"text": text, "page": page}) + b"\n" for text, page in passages.items()))
    pipeline.persist(str(store))
