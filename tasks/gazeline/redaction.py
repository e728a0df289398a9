"""Take tokens, keys, signatures and passwords out of addresses and text.

A secret is known by the name of its parameter, by its form, or because it has been seen elsewhere.
"""

import functools
import html
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
MOST_KNOWN = 100

# Names are compared in lower case, with `_` between their words.
_ALWAYS = re.compile(
    r"(token|secret|passw(or)?d|passphrase|passcode|passwort|signature|credentials?|authorization"
    r"|(api|access|secret|private|auth|app|licen[sc]e|subscription|sign(ing)?)_?key|accesskeyid"
    r"|access_key_id|sessid|session_?id|csrf|xsrf|hmac|jwt|assertion|saml_?response|verifier"
    r"|(^|_)(pass|pwd?|sig|otp|totp|bearer))(_?(value|hash|confirm(ation)?|param|\d))?$"
)
# Ordinary parameters have these names too, so the value must be this long, and no plain word.
_IF_LONG = (
    (re.compile(r"(^|_)(key|auth|session|sid|nonce|pin)$|nonce$|token_id$|^(cf|ph|j)?sess$"), 8),
    (re.compile(r"^((auth|access|login|reset|invite|verif\w+|oob)_)?(code|ticket|hash|sign)$"), 12),
)
_ORDINARY = re.compile(
    r"(^|_)(page|next|continuation|cursor|pagination)_?token$"
    r"|(^|_)(sort|order|filter|search|cache|page|item|product|category|group|tab|lang)_key$"
)
# Each such name holds one of these. Looking for them one by one is faster than one pattern is.
_HINTS = [
    re.compile(word)
    for word in "token secret pass sig cred auth key sess srf hmac jwt nonce pw otp bearer".split()  # noqa: SIM905
]

_END = r"\s\"'<>"
_PARAMETER = re.compile(r"[?&;#*]([\w.%\[\]-]{1,100})=")
_VALUE = re.compile(rf"[^&#{_END}]*")
_PATH_VALUE = re.compile(rf"[^&#?;/{_END}]*")
_USERINFO = re.compile(rf"://([^/?#{_END}]{{1,2000}})@")
_IN_PATH = re.compile(
    r"/(?:token|reset|reset[-_]password|password[-_]reset|invite|invitation|verify|confirm"
    r"|activate|magic[-_]link|unsubscribe)/([\w=-]{16,})"
)
_FORMS = re.compile(
    r"eyJ[\w-]{8,4000}\.[\w-]{8,}\.[\w-]*"  # a JSON Web Token
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}"
)
_FORM_STARTS: tuple[str, ...] = (
    "eyJ",
    "AKIA",
    "ASIA",
    "AIza",
    "k_live_",
    "k_test_",
    "github_",
    "glpat",
    "xox",
)
_FORM_STARTS += tuple(f"gh{kind}_" for kind in "pousr")
_BEARER = re.compile(r"Bearer ([\w.~+/=-]{12,})")
# An attribute, or a pair in JSON or a script, which may itself stand in an attribute.
_QUOTE = r"\\?(?:\"|'|&quot;)"
_PAIR = re.compile(rf"([\w-]{{0,30}})(?:{_QUOTE})? ?[:=] ?({_QUOTE})?")
_UNQUOTED = re.compile(r"[\w+/=.%-]{0,5000}", re.ASCII)
_NAME_BEFORE = re.compile(r"[\w-]{0,60}$")
# As people type them: without a scheme, or with "/", "#" or a space left in the password.
_TYPED_LOGIN = re.compile(r"((?:sitemap:)?(?:\w+://)?)(?!sitemap:)([^/:@\s\[]+):(?!//)(.*)@")
_MAY_HOLD_SECRET = re.compile(f"[@=]|{_IN_PATH.pattern}|{_FORMS.pattern}")
_PORT_AND_PATH = re.compile(r"\d{1,5}[/?#]")


@functools.lru_cache(4096)
def _shortest_secret(name: str) -> int | None:
    """How long a value of this name must be to be a secret. None if it never is one."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unquote(name))
    words = re.sub(r"[^a-z0-9]+", "_", spaced.lower()).strip("_")
    if _ORDINARY.search(words):
        return None
    if _ALWAYS.search(words):
        return 1
    return next((length for pattern, length in _IF_LONG if pattern.search(words)), None)


def is_secret(name: str, value: str) -> bool:
    """Whether a parameter, an attribute or a header of this name and value holds a secret."""
    shortest = _shortest_secret(name)
    if shortest is None or len(value) < shortest or value.startswith(MASK):
        return False
    return shortest == 1 or not re.fullmatch("[A-Za-z][a-z]{,11}", value)


def looks_random(value: str) -> bool:
    """A long run of letters and digits, such as no person would choose."""
    if not re.fullmatch(r"[\w+/=.%:-]{16,}", value, re.ASCII):
        return False
    return len(re.findall(r"[0-9](?=[A-Za-z])|[a-z](?=[A-Z])", value)) >= 3


class Redactor:
    """It remembers the secrets that it meets, and masks them wherever else they stand."""

    def __init__(self, trusts_names: bool = False) -> None:
        self.trusts_names = trusts_names
        """Whatever is masked is remembered. That is right for the address of a page."""
        self.filled = ""
        """A pattern for further texts to mask, in any case."""
        self._known: set[str] = set()

    def remember(self, secret: str) -> None:
        """A short or plain one is passed over: masking it everywhere would spoil other words."""
        plain = unquote(html.unescape(secret))
        is_word = re.fullmatch("[A-Za-z][a-z]{,9}", plain)
        if len(plain) >= 6 and not is_word and len(self._known) < MOST_KNOWN:
            self._known |= {secret, plain, quote(plain, ""), quote_plus(plain), html.escape(plain)}

    def remember_found(self, name: str, value: str) -> None:
        """Pages also call ordinary things `key` or `password`, such as a tab's id or a label."""
        is_odd = re.fullmatch(r"[!-~]+[A-Z0-9][!-~]*", value) and _shortest_secret(name) == 1
        if self.trusts_names or is_odd or looks_random(value):
            self.remember(value)

    def remember_login(self, login: str) -> None:
        user, _, password = login.partition(":")
        self.remember(password)
        if looks_random(user) or not password:
            self.remember(user)

    def learn(self, text: str) -> str:
        """Mask what is a secret by its name or its form, and remember that."""
        if "@" in text:
            text = _USERINFO.sub(self._without_login, text)
        if "=" in text:
            text = self._parameters(f"?{text}")[1:]
        if "/" in text:
            text = _IN_PATH.sub(self._masker(looks_random), text)
        if "Bearer " in text:
            text = _BEARER.sub(self._masker(lambda value: not value.isalpha()), text)
        if any(start in text for start in _FORM_STARTS):
            text = _FORMS.sub(MASK, text)
        return self._pairs(text) if "=" in text or ":" in text else text

    def mask_known(self, text: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return re.sub(self.filled, MASK, text, flags=re.IGNORECASE) if self.filled else text

    def __call__(self, text: str) -> str:
        return self.mask_known(self.learn(text))

    def _without_login(self, match: re.Match[str]) -> str:
        self.remember_login(match[1])
        return "://"

    def _masker(self, applies: Callable[[str], bool]) -> Callable[[re.Match[str]], str]:
        def masked(match: re.Match[str]) -> str:
            if not applies(match[1]):
                return match[0]
            self.remember(match[1])
            return match[0].removesuffix(match[1]) + MASK

        return masked

    def _parameters(self, text: str) -> str:
        pieces, done, seen = [], 0, 0
        for match in _PARAMETER.finditer(text):
            start, name = match.end(), match[1]
            # Each stretch of text is looked into for an encoded address only once.
            if start < done or (start < seen and _shortest_secret(name) is None):
                continue
            in_path = match[0].startswith(";") and not text.endswith("&amp", 0, match.start())
            found = (_PATH_VALUE if in_path else _VALUE).match(text, start, start + 20_000)
            assert found
            value, seen = found[0], found.end()
            if is_secret(name, value):
                self.remember_found(name, value)
                masked = MASK
            elif not re.search("%(?:25)*(?:3[Dd]|40)", value):
                continue
            elif (inner := self.learn(unquote(value))) != unquote(value):
                masked = quote(inner, "*")
            else:
                continue
            pieces += [text[done:start], masked]
            done = seen
        return "".join([*pieces, text[done:]])

    def _pairs(self, text: str) -> str:
        pieces, done = [], 0
        lower = text.replace("\u0130", "i").lower()  # That one letter would become two.
        for at in sorted(hint.start() for word in _HINTS for hint in word.finditer(lower)):
            if at < done or not (pair := _PAIR.match(text, at)):
                continue
            before = _NAME_BEFORE.search(text[max(0, at - 60) : at])
            name, start = before[0] + pair[1] if before else "", pair.end()
            if _shortest_secret(name) is None:
                continue
            if pair[2]:
                value = text[start : max(start, text.find(pair[2], start, start + 5000))]
            else:  # Prose and code have such words too.
                found = _UNQUOTED.match(text, start)
                value = found[0] if found and looks_random(found[0]) else ""
            # The quote may also be one that closes, as in `title="Password:" class="a"`.
            if is_secret(name, value) and re.fullmatch(r"[^\s>,][^\n]{2,}", value):
                self.remember_found(name, value.removeprefix("Bearer "))
                pieces += [text[done:start], MASK]
                done = start + len(value)
        return "".join([*pieces, text[done:]])


def redact_text(text: str) -> str:
    """Mask the secrets in any text, and take the logins out of its URLs."""
    return Redactor().learn(text)


def redact(source: str) -> str:
    """The same for one source as a user typed it, even if it is no valid URL."""
    if login := typed_login(source):
        source = login[1] + source[login.end() :]
    return redact_text(source) if _MAY_HOLD_SECRET.search(source) else source


def typed_login(source: str) -> re.Match[str] | None:
    """The login at the start of a source, even where its password is not percent-encoded.

    `bob:123/x@host` could also be a port and a path. It is, if `bob` looks like a host, or the
    `@` stands as it does in paths and queries: `/@anna`, `logo@2x.png`, `?to=a@b.example`.
    """
    if "@" not in source or not (login := _TYPED_LOGIN.match(source)):
        return None
    user, password, rest = login[2], login[3], source[login.end() :]
    if re.match(r"[^/?#]*@[^/?#@]*[/?#]", password):  # A valid login, and another @ after it.
        return _TYPED_LOGIN.match(source, 0, login.start(3) + len(re.split("[/?#]", password)[0]))
    if _PORT_AND_PATH.match(password) and (
        "." in user
        or user.lower() == "localhost"
        or re.search(r"/$|[?&][\w-]+=", password)
        or re.match(r"\d+x|[v^~]?\d+(\.\d+){0,2}(/|$)", rest)
    ):
        return None
    return login


def without_secrets(value: Any) -> Any:
    """Any text within JSON may hold an address, such as the pattern of a watch."""
    if isinstance(value, dict):
        return {name: without_secrets(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return redact_text(value) if isinstance(value, str) else value
