"""LlamaIndex's ingestion with a stored docstore and its fastest PDF reader: FOLDER STORE WORKERS."""

import sys
from pathlib import Path

from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.readers.file import PyMuPDFReader

if __name__ == "__main__":
    folder, store, workers = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    reader = SimpleDirectoryReader(
        folder, recursive=True, filename_as_id=True, file_extractor={".pdf": PyMuPDFReader()}
    )
    pages = reader.load_data(num_workers=workers)
    for page in pages:
        # Its hash of a text with a lone surrogate would raise.
        page.set_content(page.text.encode(errors="replace").decode())
    pipeline = IngestionPipeline(transformations=[], docstore=SimpleDocumentStore())
    if store.exists():
        pipeline.load(str(store))
    print(len(pipeline.run(documents=pages)))
    pipeline.persist(str(store))
