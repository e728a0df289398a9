"""Input past a stated limit is refused in a process that has little memory and little time."""

import gzip
import json
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

from tests.rig.command import table, with_env

MEMORY_BYTES, CPU_S = 1500 * 2**20, 20
SCRIPT = """
import json, sys, gazeline
from gazeline.inputs.files import Files
from gazeline.pipelines.terms.reading import read_page
from gazeline.pipelines.terms.sources import given_pages
from gazeline.road.labels import read_labels
from gazeline.store.store import Store
from gazeline.crawl.sitemaps import parse_sitemap
from gazeline.crawl.sources import read_sources
readers = {
    "picture": gazeline.predict_saliency,
    "gaze": gazeline.read_gaze,
    "sitemap": lambda path: parse_sitemap(open(path, "rb").read()),
    "catalogue": lambda path: list(read_sources(Files(), [path])),
    "labels": lambda path: read_labels(Files(), path),
    "text": lambda path: read_page(*given_pages(Files(), [path], None), Store.at("."), None),
}
for name in sys.argv[1:]:
    try:
        readers[name.partition("-")[0]](name)
        print(json.dumps("accepted"))
    except (gazeline.InputError, gazeline.errors.ItemError) as error:
        print(json.dumps(str(error)))
"""


def bomb(start, filler):
    """It unpacks to 4 GB."""
    return gzip.compress(start) + gzip.compress(filler * (2**24 // len(filler))) * 256


def png_that_claims(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT")


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))


def test_each_reader_refuses_quickly_and_in_little_memory():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    cases = {
        "picture-huge.png": (png_that_claims(60_000, 60_000), "85,000,000 pixels"),
        "picture-tall.png": (png_that_claims(10, 70_000), "65,000 a side"),
        "gaze-rows.csv.gz": (bomb(b"time_ms,x,y\n", b"1,2,3\n"), "300 times its size"),
        "gaze-line.csv": (b"time_ms,x,y\n0,1,2\n" + b"1" * 2**26, "a line of over 16 MB"),
        "sitemap-bomb.xml.gz": (bomb(b"<urlset>", b" "), "over 50 MB"),
        "sitemap-deep.xml": (b"<urlset>" + b"<a>" * 10**6, "not valid XML"),
        "sitemap-entities.xml": (
            f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><urlset a="&e12;"/>'.encode(),
            "not valid XML",
        ),
        "labels-deep.json": (b"[" * 10**6, "while decoding a JSON array"),
        "text-blank.jsonl.gz": (bomb(b"", b"\n"), "300 times its size"),
        "text-line.jsonl": (b'"' * 2**25, "20,000,000 characters"),
        "text-long.txt": (b"word " * 10**6, "2,000,000 characters"),
        "text-deep.html": (b"<div>" * 10**6, "2,048 deep"),
    }
    for name, (data, _) in cases.items():
        Path(name).write_bytes(data)
    with Path("catalogue-huge.csv").open("wb") as file:
        file.truncate(2**32)
    with zipfile.ZipFile("gaze-book.xlsx", "w") as book:
        book.writestr("sheet.xml", "")
        book.filelist[0].file_size = 2**31 - 1
    expected = {name: message for name, (_, message) in cases.items()}
    expected |= {"catalogue-huge.csv": "512 MB", "gaze-book.xlsx": "over 1 GB"}
    env = with_env(POLARS_MAX_THREADS=1, OPENBLAS_NUM_THREADS=1)
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, *expected], preexec_fn=capped, env=env
    )
    for (name, message), line in zip(expected.items(), output.splitlines(), strict=True):
        assert message in json.loads(line), name


def test_a_page_past_its_limits_is_cut_off_or_refused(pages, site, store):
    tall = site.page("<div style='height:9000000px'>Tall</div>")
    crowded = site.page(
        "<body hidden><script>document.body.innerHTML = '<i></i>'.repeat(500001)</script>"
    )
    dense = site.page("<p style='font-size:3px'>" + "<b>a</b> " * 10_100)
    pages(tall, crowded, dense, "--full-page", "--viewport", "400x4096", "--max-failure-rate", "1")
    rows = {it["url"]: it for it in table(store, "pages").to_dicts()}
    assert (rows[tall]["height"], rows[tall]["notes"]) == (
        61_440,
        ["The page was cut off at 61,440 px."],
    )
    assert rows[crowded]["status"] == "too_large"
    assert "first 10,000 elements" in rows[dense]["notes"][0]
