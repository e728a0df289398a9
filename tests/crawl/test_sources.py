from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.crawl.sources import read_sources
from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.network.urls import normalise
from gazeline.redaction import redact

A, B = "https://a.example/", "https://b.example/x?q=1,2"


def read(*given):
    return list(read_sources(Files(), given))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"{A}\n{B}\n"),
        ("a.txt", f"\ufeffOur sites\r\n\r\n# first\r\n  a.example \r\n{B}  # second"),
        ("a.csv", f'url\n{A}\n"{B}"'),
        ("a.csv", f"URL\n{A}\n{B}"),
        ("a.csv", f"Export of 3 January;\nName;Page URL\nA;{A}\n;\nB;{B}\n"),
        ("a.csv", f'A,{A}\nB,"{B}"'),
        ("a.tsv", f"owner\tAddress\nus\t{A}\nthem\t{B}"),
    ],
)
def test_a_catalogue_as_people_save_it(name, text):
    Path(name).write_text(text, "utf-8", newline="")
    assert [source.address for source in read(name)] == [A, B]


def test_a_parquet_catalogue_with_settings_for_a_page():
    pl.DataFrame({"URL": [A, B], "viewport": ["Phone; wide", None]}).write_parquet("a.parquet")
    assert [(it.address, it.viewports) for it in read("a.parquet")] == [
        (A, ("phone", "wide")),
        (B, ()),
    ]


def test_files_are_found_from_the_catalogues_folder_and_a_bad_line_is_one_failure(tmp_path):
    Path("lists").mkdir()
    Path("lists/a.txt").write_text("shots\\home.png\nhttp://[bad\nftp://a.example\nsitemap.xml")
    sources = read("lists/a.txt")
    assert [source.kind for source in sources] == ["image", "failure", "failure", "sitemap"]
    assert sources[0].address == str(tmp_path / "lists/shots/home.png")


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"Nothing here", "names no pages"), ("é".encode("cp1252"), "Save it as UTF-8")],
)
def test_a_catalogue_that_cannot_be_read(data, message):
    Path("a.txt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read("a.txt")


def test_spellings_of_one_address_are_one_and_routes_are_not():
    spellings = ["HTTPS://A.example:443", "https://me:pw@a.example/#top", "https://a.example/x/.."]
    assert set(map(normalise, spellings)) == {A}
    assert normalise(f"{A}#/cart") != A


@given(
    st.text("abc/#? %", max_size=6) | st.text("abc@:", max_size=6),
    st.sampled_from(["https://", ""]),
)
def test_no_password_survives_redaction(middle, scheme):
    cleaned = redact(f"{scheme}me:hunter{middle}two@a.example/")
    assert "hunter" not in cleaned
    assert "two" not in cleaned
