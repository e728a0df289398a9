"""Run the benchmarks, and print each figure beside its peer and its target."""

import argparse
import subprocess
import sys
from string import Formatter

# Each part's module, and its arguments. One that needs an option runs only if that is given.
PARTS = {
    "pages": "pages {documentation} --selenium {peers} {itti}",
    "s3-requests": "s3_requests {documentation}",
    "dag": "dag {documentation}",
    "crawl": "crawl {documentation}",
    "hosts": "hosts",
    "million": "million",
    "findings": "findings accuracy",
    "findings-site-wide": "findings site-wide",
    "findings-million": "findings million",
    "workers": "workers",
    "itti": "itti {itti}",
    "saliency": "saliency",
    "held-out": "held_out {trials}",
    "elements": "elements",
    "clutter": "page_scores ratings {savoias}",
    "gaze-accuracy": "gaze_accuracy",
    "gaze-speed": "gaze_speed {peers}",
    "gaze-scale": "gaze_scale",
    "drives-accuracy": "drives_accuracy",
    "drives-speed": "drives --speed {yolo} {unisal}",
    "drives-memory": "drives --memory 1",
    "terms": "terms --pages 100000",
    "terms-speed": "terms --yake {peers}",
    "dashboard": "dashboard",
    "sizes": "sizes",
}
OPTIONS = {
    "documentation": "a folder of sites with 5,000 HTML files, such as /usr/share/doc",
    "peers": "a Python with pymovements, pysaliency, REMoDNaV, Selenium, OpenCV and YAKE",
    "itti": "a copy of akisatok/pySaliencyMap",
    "savoias": "a copy of esaraee/Savoias-Dataset",
    "trials": "a folder with web.onnx and road.onnx, from `train saliency --trial`",
    "yolo": "a Python with Ultralytics",
    "unisal": "a copy of rdroste/unisal",
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    for name, meaning in OPTIONS.items():
        parser.add_argument(f"--{name}", help=meaning)
    given, failed = vars(parser.parse_args()), False
    if unknown := set(given["parts"]) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    for part in given["parts"] or PARTS:
        print(f"\n== {part}", flush=True)
        needs = [name for _, name, _, _ in Formatter().parse(PARTS[part]) if name]
        if missing := [f"--{name}" for name in needs if not given[name]]:
            print(f"Skipped: it needs {' and '.join(missing)}.", flush=True)
            continue
        module, *arguments = (word.format(**given) for word in PARTS[part].split())
        failed |= subprocess.call([sys.executable, "-m", f"benchmarks.{module}", *arguments]) != 0
    return int(failed)


sys.exit(main())
