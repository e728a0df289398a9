"""Real consent managers come from npm. A page that had one must equal the page that has none."""

import json
import subprocess
import tarfile

import pytest

PAGE = """<main><h1>Winter sale</h1><p>Up to half off coats and boots.</p><a href=/shop>Shop now</a>
<div style="height:1200px;background:linear-gradient(#fc0,#08f)"></div><h2>Stores</h2></main>"""
SERVICES = "[{name: 'stats', title: 'Statistics', purposes: ['analytics']}]"
PACKAGES = {
    "klaro": "0.7.22",
    "orejime": "3.2.1",
    "vanilla-cookieconsent": "3.3.0",
    "tarteaucitronjs": "1.34.0",
    "cookieconsent": "3.1.1",
    "@porscheofficial/cookie-consent-banner": "4.1.0",
    "cookies-eu-banner": "3.0.0",
    "cookie-bar": "1.10.3",
    "cookie-though": "1.7.3",
}


def loads(script, style=None):
    return f"<script src=/package/{script}></script>" + (
        f"<link rel=stylesheet href=/package/{style}>" if style else ""
    )


def klaro(language, modal):
    config = f"{{lang: '{language}', noticeAsModal: {json.dumps(modal)}, services: {SERVICES}}}"
    return f"<script>klaroConfig = {config}</script>{loads('dist/klaro.js')}"


def orejime(language, modal):
    purposes = [{"id": "ads", "title": "Adverts"}]
    config = json.dumps({"privacyPolicyUrl": "/p", "forceBanner": modal, "purposes": purposes})
    files = loads(f"dist/orejime-standard-{language}.js", "dist/orejime-standard.css")
    return f"<script>orejimeConfig = {config}</script>{files}"


def tarteaucitron(language, place):
    return f"""{loads("tarteaucitron.min.js")}<script>tarteaucitronForceLanguage = '{language}';
        tarteaucitron.init({{orientation: '{place}', showIcon: false, highPrivacy: true}});
        tarteaucitron.job = ['youtube']</script>"""


MANAGERS = [
    *(
        ("klaro", klaro(language, language < "j"))
        for language in ("en", "de", "fr", "it", "nl", "pl", "sv")
    ),
    *(("orejime", orejime(language, language < "f")) for language in ("en", "es", "fr")),
    *(
        ("tarteaucitronjs", tarteaucitron(*own))
        for own in (("ja", "middle"), ("pt", "bottom"), ("fr", "popup"))
    ),
    (
        "vanilla-cookieconsent",
        loads("dist/cookieconsent.umd.js", "dist/cookieconsent.css")
        + """<script>CookieConsent.run({disablePageInteraction: true, hideFromBots: false,
        categories: {stats: {}}, language: {default: 'ja', translations: {ja: {consentModal:
        {description: '当サイトはクッキーを使用します。',
        acceptAllBtn: '同意する'}, preferencesModal: {}}}}})</script>""",
    ),
    (
        "cookieconsent",
        loads("build/cookieconsent.min.js", "build/cookieconsent.min.css")
        + "<script>cookieconsent.initialise({palette: {popup: {background: '#000'}}})</script>",
    ),
    (
        "@porscheofficial/cookie-consent-banner",
        """<script type=module
        src=/package/dist/cookie-consent-banner/cookie-consent-banner.esm.js></script>
        <cookie-consent-banner btn-label-accept-and-continue="Agree">
        We use cookies.</cookie-consent-banner>
        <script>document.querySelector('cookie-consent-banner').availableCategories = []
        </script>""",
    ),
    (
        "cookies-eu-banner",
        """<template id=cookies-eu-banner-template><div id=cookies-eu-banner>
        This site counts visits with cookies. <button id=cookies-eu-reject>Reject</button>
        <button id=cookies-eu-accept>Accept</button></div></template>"""
        + loads("dist/cookies-eu-banner.global.js")
        + "<script>CookiesEuBanner.createCookiesBanner({onAccept() {}})</script>",
    ),
    ("cookie-bar", loads("cookiebar-latest.min.js?always=1&noGeoIp=1&blocking=1&forceLang=de")),
    ("cookie-though", loads("dist/lib.js") + "<script>CookieThough.show()</script>"),
]
COOKIES = (
    "<script>setInterval(() => /accepted|=true|Allowed/.test(document.cookie)"
    " && fetch('/pressed'), 300); addEventListener('click', () => fetch('/pressed'), true)</script>"
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    wanted = [f"{name}@{version}" for name, version in PACKAGES.items()]
    listing = subprocess.check_output(
        ["npm", "pack", "--json", "--ignore-scripts", *wanted], cwd=folder
    )
    for package in json.loads(listing):
        with tarfile.open(folder / package["filename"]) as archive:
            archive.extractall(folder / package["name"], filter="data")
    return folder


def check_goes_without_trace(capture, site, banner):
    url = site.page(PAGE + banner + COOKIES)
    page, clean = capture(url, full_page=True), capture(PAGE + COOKIES, full_page=True)
    assert page.cookie_banner == "hidden"
    assert page.screens == clean.screens
    assert not site.hits_on("/pressed")
    return url


@pytest.mark.parametrize(("name", "banner"), MANAGERS, ids=[name for name, _ in MANAGERS])
def test_a_real_manager_goes_without_trace(capture, site, packages, name, banner):
    site.add_folder(packages / name)
    url = check_goes_without_trace(capture, site, banner)
    assert capture(url, cookie_banners="keep").screens[0] != capture(PAGE).screens[0]


ASKS = "Wir verwenden Cookies. <button>Akzeptieren</button>"
BAR = "position:fixed;bottom:0;left:0;width:100%;background:white"


@pytest.mark.parametrize(
    "banner",
    [
        f"<iframe src=OWN/frame style='{BAR}'></iframe>",
        (
            "<div style='position:fixed;inset:0;background:#0008'><iframe src=OTHER/frame>"
            "</iframe></div>"
        ),
        f"<div><template shadowrootmode=open><div style='{BAR}'>{ASKS}</div></template></div>",
        (
            f"<dialog id=d>{ASKS}</dialog><script>d.showModal(); d.onclose = () =>"
            f" fetch('/pressed')</script>"
        ),
        (
            f"<style>main {{filter: blur(4px)}} html {{overflow: hidden}}</style>"
            f"<div style='{BAR}'>{ASKS}</div>"
        ),
    ],
    ids=["frame", "foreign frame", "shadow", "dialog", "blur and lock"],
)
def test_a_banner_is_found_wherever_it_lives(capture, site, other_site, banner):
    site.add("/frame", ASKS)
    other = site.origin.replace(str(site.server_port), str(other_site.server_port))
    other_site.add("/frame", ASKS)
    check_goes_without_trace(capture, site, banner.replace("OWN", "").replace("OTHER", other))


@pytest.mark.parametrize(
    "content",
    [
        f"<div style='{BAR}'>Oat cookies, £4. We accept Visa. <button>Add to basket</button></div>",
        f"<div style='{BAR}'>Our best cookies are back. <button>Close</button></div>",
        (
            f"<form style='{BAR}'>We guard your personal data. <input type=email>"
            f"<button>I agree</button></form>"
        ),
        "<footer>This site uses cookies. <a href=/policy>Cookie policy</a></footer>",
        (
            "<article class=cookie-notice>"
            "<h2>Cookie policy</h2>We use cookies to count visits.</article>"
        ),
    ],
)
def test_real_content_is_kept(capture, content):
    assert capture(content + PAGE).cookie_banner == "none"
