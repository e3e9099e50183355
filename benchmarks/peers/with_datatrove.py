"""datatrove's four MinHash steps over a folder of JSON Lines files: FOLDER WORK default|spaces."""

import os
import sys
from collections.abc import Iterator

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer


class OnSpaces(WordTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> Iterator[tuple[int, int]]:
        yield 0, len(text)


if __name__ == "__main__":
    folder, work, tokeniser = sys.argv[1:]
    cores = os.cpu_count() or 1
    language = {"language": OnSpaces()} if tokeniser == "spaces" else {}
    kept = JsonlWriter(f"{work}/kept", compression=None)
    steps = [
        ([JsonlReader(folder), minhash.MinhashDedupSignature(f"{work}/signed", **language)], cores),
        ([minhash.MinhashDedupBuckets(f"{work}/signed", f"{work}/met")], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(f"{work}/met", f"{work}/removed")], 1),
        ([JsonlReader(folder), minhash.MinhashDedupFilter(f"{work}/removed"), kept], cores),
    ]
    for number, (pipeline, tasks) in enumerate(steps):
        logs = f"{work}/logs/{number}"
        LocalPipelineExecutor(pipeline, tasks, min(tasks, cores), logs, start_method="fork").run()
