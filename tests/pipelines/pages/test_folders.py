from tests.rig.command import table


def test_a_folder_is_served_as_a_site(pages, store, tmp_path):
    files = {
        "assets/site.css": ".old {display: none}",
        "assets/app.js": (
            "h.textContent = (await (await fetch('/data.json')).json()) + location.pathname"
        ),
        "data.json": '"Coats at "',
        "shop/index.html": """<link rel=stylesheet href=/assets/site.css><h1 id=h></h1>
        <p class=old>Old</p>
            <script type=module src=/assets/app.js></script><img src=/gone.png>""",
    }
    for name, text in files.items():
        (tmp_path / "public" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "public" / name).write_text(text)
    pages("public")
    [page] = table(store, "pages").to_dicts()
    assert (page["url"], page["text"]) == ("public/shop/index.html", "Coats at /shop/")
    assert page["failed_requests"] == [f"image {tmp_path}/public/gone.png (HTTP 404)"]


def test_a_page_cannot_read_files_beside_its_folder_or_hidden_in_it(pages, store, tmp_path):
    (tmp_path / "public").mkdir()
    for name in ("diary.js", "diary.txt", "public/.env"):
        (tmp_path / name).write_text("SECRET")
    (tmp_path / "public/index.html").write_text("""<h1 id=h>Read</h1><script type=module>
        for (const path of ['/diary.js', '/..%2Fdiary.txt', '/.env'])
            h.textContent += ' ' + (await fetch(path)).status</script>""")
    pages("public")
    assert table(store, "pages")["text"].to_list() == ["Read 404 404 404"]
