import time
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.errors import InputError, ItemError
from gazeline.redaction import Redactor, redact, redact_text

NAMES = """token access_token id_token accessToken api_key apikey api-key key pass password pwd
user[password] user%5Bpassword%5D X-Amz-Signature X-Amz-Credential X-Amz-Security-Token sig
X-Goog-Signature AWSAccessKeyId client_secret code auth session PHPSESSID csrfmiddlewaretoken
SAMLResponse password_confirmation x-vercel-protection-bypass-token hmac jwt""".split()  # noqa: SIM905
SECRET = "Zq81xK3vB7mW"


@given(st.sampled_from(NAMES), st.sampled_from(["?", "?a=1&", "?a=1&amp;", "#", "#/x?"]), st.data())
def test_a_secret_goes_wherever_its_address_stands(name, before, data):
    url = f"https://a.example/p{before}{name}={SECRET}&page=2"
    for _ in range(data.draw(st.integers(0, 2))):
        url = f"https://b.example/?next={quote(url, '')}"
    text = data.draw(st.sampled_from(["{}", "See {}.", '<a href="{}">', "url({})"])).format(url)
    masked = redact_text(text)
    assert SECRET not in masked
    assert "page" in masked
    assert redact_text(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        f"/cart;jsessionid={SECRET}/x",
        f"/login?next=/home?token={SECRET}",
        f"https://a.example/reset-password/{SECRET}4c9d",
        f"Authorization: Bearer {SECRET}",
        f"eyJhbGciOiJIUzI1NiJ9.{SECRET}.c2ln",
        f"Your API key: {SECRET}4c9d",
        f"*token={SECRET}*",
        f"sk_live_{SECRET}",
        f'<a data-api-key="{SECRET}">',
        f'<a data-props="{{&quot;csrfToken&quot;:&quot;{SECRET}&quot;}}">',
        f'{{"user": "é", "password": "{SECRET}"}}',
        f"postgres://me:{SECRET}@db/x",
    ],
)
def test_other_places_of_a_secret(text):
    assert SECRET not in redact_text(text)


@pytest.mark.parametrize(
    "source",
    [
        "https://a.example/?q=keys&keyword=passport&author=ann&passengers=2&design=a1b2c3d4e5",
        "https://a.example/?key=blue&code=DE&session=morning&sid=3&token_type=bearer",
        "https://a.example/?sort_key=created_at&page_token=Zq81xK3vB7mW&country_code=DE-BY-0123456",
        "https://a.example/?id=Zq81xK3vB7mW4c9d&compass=north&monkey=Zq81xK3vB7mW&bypass=1",
        "http://[::1]:8000/@anna",
        "http://localhost:8000/users/ann@b.example",
        "http://web:8000/@anna",
        "http://web:8000/?to=ann@b.example",
        "http://web:8000/logo@2x.png",
        "https://a.example/npm/vue@3/x:y@z",
        "sitemap:https://a.example/@anna",
        "shots/12:30/logo@2x.png",
    ],
)
def test_what_is_no_secret_stays(source):
    assert redact(source) == source


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("http://bob:12345/SECRET@host", "http://host"),
        ("bob:SE/CRET@host.example/a", "host.example/a"),
        ("sitemap:https://bob:SE#CRET@host/s", "sitemap:https://host/s"),
        ("https://bob:SECRET@host/@anna", "https://host/@anna"),
    ],
)
def test_a_login_as_people_type_it(source, shown):
    assert redact(source) == shown


def test_a_secret_that_was_seen_once_is_masked_anywhere():
    redactor = Redactor()
    redactor.learn(f"https://a.example/?token={SECRET}%2B&pass=season")
    assert redactor(f"Your code is {SECRET}+ this season") == "Your code is *** this season"


def test_a_pages_ordinary_words_are_not_masked_for_what_it_calls_them():
    redactor = Redactor()
    redactor.learn('<a data-key="summer-sale-2" data-words=\'{"password": "Your password"}\'>')
    for text in ["Your password for summer-sale-2", '<a title="Password:" accesskey="p" id="a">']:
        assert redactor(text) == text


def test_a_long_quotation_in_an_error_is_cut_short():
    for error in (InputError, lambda cause: ItemError("bad_input", cause)):
        shown = str(error(f"a.csv, line 3: {'x' * 10**6} is not a number."))
        assert len(shown) < 2000
        assert shown.startswith("a.csv, line 3")
        assert shown.endswith("is not a number.")


@pytest.mark.parametrize("piece", ["?a=", "?key=a", "://a", "eyJ", "key:'", "?a=%253D", "token"])
def test_time_grows_no_faster_than_the_text(piece):
    def seconds(count):
        started = time.process_time()
        redact_text(piece * count + "@ =")
        return time.process_time() - started

    assert seconds(200_000) < 40 * max(seconds(20_000), 0.02)
