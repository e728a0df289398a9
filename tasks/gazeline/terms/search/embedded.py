"""The default engine: SQLite's FTS5 over the keys of a run's own pages, in one or more shards."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import polars as pl

from gazeline.terms.page import Page
from gazeline.terms.search import Query, Result

# The keys are already parted by spaces, and `ascii` takes all other scripts for letters.
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE pages (id INTEGER PRIMARY KEY, url TEXT, content BLOB UNIQUE, page BLOB);
CREATE TABLE names (name TEXT PRIMARY KEY, url TEXT, id INTEGER) WITHOUT ROWID;
CREATE TABLE languages (language TEXT PRIMARY KEY, pages INTEGER);
CREATE TABLE frequencies (word TEXT PRIMARY KEY, pages INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5 (keys, content='', tokenize="ascii tokenchars '+#'");
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab (main, words, row);
"""
SPARE_RESULTS = 4  # For the page itself, its copies and its other viewports.


def build_shard(path: Path, pages: Iterable[tuple[str, Page]]) -> int:
    """Index pages under their names, and return how many there were.

    Pages with the same words are kept once, so that copies make no word look common.
    """
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        for name, page in pages:
            content = _content(page)
            added = database.execute(
                "INSERT OR IGNORE INTO pages VALUES (NULL, ?, ?, ?)",
                (page.url, content, page.to_bytes()),
            )
            if added.rowcount:
                keys = " ".join([page.keys, *(media.keys for media in page.media)])
                database.execute(
                    "INSERT INTO words (rowid, keys) VALUES (?, ?)", (added.lastrowid, keys)
                )
                database.execute(
                    "INSERT INTO languages VALUES (?, 1) "
                    "ON CONFLICT (language) DO UPDATE SET pages = pages + 1",
                    (page.language,),
                )
            database.execute(
                "INSERT INTO names SELECT ?, ?, id FROM pages WHERE content = ?",
                (name, page.url, content),
            )
        database.execute("INSERT INTO words (words) VALUES ('optimize')")
        database.execute("INSERT INTO frequencies SELECT term, doc FROM vocabulary")
        database.commit()
        return int(database.execute("SELECT count(*) FROM names").fetchone()[0])


class Index:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._lock = threading.Lock()
        uris = (f"{path.absolute().as_uri()}?immutable=1" for path in paths)
        self._shards = [sqlite3.connect(uri, uri=True, check_same_thread=False) for uri in uris]

    def close(self) -> None:
        with self._lock:
            for shard in self._shards:
                shard.close()

    def pages_in(self, language: str) -> int:
        return sum(
            row[0]
            for row in self._from_all("SELECT pages FROM languages WHERE language = ?", language)
        )

    def frequencies(self, words: pl.Series) -> pl.DataFrame:
        """The shards' document frequencies of these words, added up."""
        rows = self._from_all(
            "SELECT word, pages FROM json_each(?) JOIN frequencies ON word = value",
            json.dumps(words.sort().to_list(), ensure_ascii=False),
        )
        counts = pl.DataFrame(rows, {"word": pl.String, "pages": pl.Int64}, orient="row")
        return counts.group_by("word").sum()

    def page(self, name: str) -> Page:
        rows = self._from_all(
            "SELECT page, names.url FROM names JOIN pages USING (id) WHERE name = ?", name
        )
        return replace(Page.from_bytes(rows[0][0]), url=rows[0][1])

    def search(self, query: Query, most: int) -> list[Result]:
        """Shards are asked in turn until there are enough results, so the cost stays level."""
        match = " AND ".join(_phrase(term.key) for term in query.terms)
        own = _content(query.page)
        seen, results = {query.page.url, own}, list[Result]()
        start = int.from_bytes(own[:2]) % len(self._shards)
        for shard in self._shards[start:] + self._shards[:start]:
            with self._lock:
                rows = shard.execute(
                    "SELECT url, content, page FROM pages JOIN (SELECT rowid AS id, bm25(words) AS "
                    "score FROM words WHERE words MATCH ? ORDER BY 2, 1 LIMIT ?) "
                    "USING (id) ORDER BY score, id",
                    (match, most + SPARE_RESULTS),
                ).fetchall()
            for url, content, data in rows:
                if url not in seen and content not in seen:
                    seen |= {url, content}
                    page = Page.from_bytes(data)
                    results.append(Result(page, page.snippet(query.word.key, query.terms[-1].key)))
                if len(results) == most:
                    return results
        return results

    def languages(self) -> set[str]:
        return {row[0] for row in self._from_all("SELECT language FROM languages WHERE ?", "1")}

    def name_at(self, url: str) -> str | None:
        rows = self._from_all("SELECT name FROM names WHERE url = ? LIMIT 1", url)
        return rows[0][0] if rows else None

    def names_with(self, key: str, most: int) -> list[str]:
        """Of the pages that have a term, those that fit it best."""
        rows = self._from_all(
            "SELECT score, min(name) FROM names JOIN (SELECT rowid AS id, bm25(words) AS score "
            f"FROM words WHERE words MATCH ? ORDER BY 2, 1 LIMIT {most:d}) USING (id) GROUP BY id",
            _phrase(key),
        )
        return [name for _, name in sorted(map(tuple, rows))[:most]]

    def _from_all(self, sql: str, value: str) -> list[sqlite3.Row]:
        with self._lock:
            return [row for shard in self._shards for row in shard.execute(sql, (value,))]


def _phrase(key: str) -> str:
    return '"{}"'.format(key.replace('"', '""'))


def _content(page: Page) -> bytes:
    return hashlib.sha256(
        "\n".join([page.text, *(media.name for media in page.media)]).encode()
    ).digest()[:16]
