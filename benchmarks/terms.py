"""Terms: accuracy on the shared sets, speed against YAKE, and memory at scale."""

import argparse
import functools
import gzip
import json
import re
import subprocess
import tempfile
from pathlib import Path
from random import Random
from statistics import fmean

import Stemmer

import gazeline
from benchmarks.measure import GAZELINE, SHARED, best_seconds, figure, watch

TARGETS = {"inspec": 0.27, "kpcrowd": 0.20}
YAKE = """
import json, sys, time, yake
texts, extractor = json.load(sys.stdin), yake.KeywordExtractor(top=10)
started = time.perf_counter()
found = [extractor.extract_keywords(text) for text in texts]
print(time.perf_counter() - started)
"""
_porter = Stemmer.Stemmer("porter")


def load(name):
    with gzip.open(SHARED / f"text/{name}.jsonl.gz") as file:
        return [json.loads(line) for line in file]


def stemmed(phrases):
    return {" ".join(_porter.stemWords(re.findall(r"\w+", it.lower()))) for it in phrases}


def f1(found, wanted):
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def f1_scores(rows):
    found = gazeline.key_terms([row["text"] for row in rows])
    return [
        f1(stemmed(it), stemmed(row["keyphrases"])) for it, row in zip(found, rows, strict=True)
    ]


def title_hits(rows):
    found = gazeline.key_terms([row["text_ja"] for row in rows], "ja", top=1)
    return [it == [row["title_ja"]] for it, row in zip(found, rows, strict=True)]


def accuracy():
    for name, target in TARGETS.items():
        scores = f1_scores(load(f"keyphrases/{name}"))
        value = f"{fmean(scores):.3f} (odd half {fmean(scores[1::2]):.3f})"
        figure(f"F1@10 on {name}", value, f"at least {target}", fmean(scores) >= target)
    hits = title_hits(load("kyoto_wiki/articles"))
    value = f"{fmean(hits):.1%} (odd half {fmean(hits[1::2]):.1%})"
    figure(
        "The principal term is the title, Kyoto articles", value, "at least 50%", fmean(hits) >= 0.5
    )


def speed(python):
    for name in TARGETS:
        texts = [row["text"] for row in load(f"keyphrases/{name}")]
        ours = len(texts) / best_seconds(functools.partial(gazeline.key_terms, texts))
        peer = subprocess.check_output([python, "-c", YAKE], input=json.dumps(texts), text=True)
        theirs = len(texts) / float(peer)
        value = f"{ours / theirs:.0f}x ({ours:,.0f}, {theirs:,.0f} texts/s)"
        figure(f"Key terms against YAKE on {name}", value, "at least 30x", ours >= 30 * theirs)


def scale(pages):
    """Each page is eight sentences, drawn from Inspec's, and a word of its own."""
    random = Random(0)
    sentences = [it for row in load("keyphrases/inspec") for it in re.split(r"\. |\n", row["text"])]
    for count in (pages // 10, pages):
        with tempfile.TemporaryDirectory() as scratch:
            with (file := Path(scratch, "pages.jsonl")).open("w") as lines:
                for number in range(count):
                    text = ". ".join([*random.sample(sentences, 8), f"See item{number}."])
                    print(json.dumps({"text": text}), file=lines)
            run = watch([*GAZELINE, "terms", str(file), "--out", f"{scratch}/store"])
        value = f"{count / run.seconds:.0f}/s, {max(run.worker_mb):.0f} MB, {run.driver_mb:.0f} MB"
        figure(f"Terms on {count:,} pages: rate, a worker, the driver", value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yake", metavar="PYTHON", help="race the YAKE of this Python instead")
    parser.add_argument("--pages", type=int, help="run the pipeline on so many, and on a tenth")
    arguments = parser.parse_args()
    if arguments.yake:
        speed(arguments.yake)
    else:
        accuracy()
    if arguments.pages:
        scale(arguments.pages)
