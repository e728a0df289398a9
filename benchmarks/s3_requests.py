"""The requests that a run makes to S3 for each page, on its first night and on later ones."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.measure import GAZELINE, SHARED, figure, quietly
from benchmarks.pages import PAGES
from benchmarks.serving import real_pages
from tests.rig.command import free_port
from tests.rig.s3 import S3

NIGHTS = {"new": 8, "unchanged": 4}


def main(documentation: Path) -> None:
    server, requests = S3(free_port()), []
    keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy")
    os.environ.update(keys, AWS_ENDPOINT_URL=server.endpoint, AWS_EC2_METADATA_DISABLED="true")
    bucket, server.intercept = server.new_bucket(), lambda own: requests.append(own["PATH_INFO"])
    with (
        tempfile.TemporaryDirectory() as scratch,
        real_pages([SHARED / "pages", documentation], PAGES) as urls,
    ):
        (catalogue := Path(scratch, "pages.txt")).write_text("\n".join(urls))
        for kind, most in NIGHTS.items():
            requests.clear()
            quietly([*GAZELINE, "pages", catalogue, "--out", bucket])
            each = len(requests) / len(urls)
            figure(f"Requests for each {kind} page", f"{each:.1f}", f"at most {most}", each <= most)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documentation", type=Path, help="more sites, such as /usr/share/doc")
    main(parser.parse_args().documentation)
