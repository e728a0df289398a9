"""The certificate authorities that this machine has been told to trust, beyond the public ones."""

import base64
import ctypes
import functools
import hashlib
import logging
import os
import re
import shutil
import ssl
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import certifi

from gazeline.inputs.cache import cache_folder

FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# Where `update-ca-certificates` and `update-ca-trust` take an administrator's own from.
LOCAL_FOLDERS = ("/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors")
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")

logger = logging.getLogger(__name__)


def private_authorities() -> tuple[bytes, ...]:
    """Each as DER. A bundle's public authorities are left to the browser's own list."""
    return _read(tuple(os.environ.get(name, "") for name in (*FILE_VARIABLES, "SSL_CERT_DIR")))


def tls_context() -> ssl.SSLContext:
    return _context(private_authorities())


def browser_environment() -> dict[str, str]:
    """Variables with which Chromium trusts the same authorities, and checks all else as ever.

    On Linux it takes them from the NSS database in its home folder, so it gets a home of ours. On
    macOS it takes them from the keychain alone.
    """
    if sys.platform != "linux" or not (authorities := private_authorities()):
        return {}
    real = Path.home()
    own_database = [*real.glob(".pki/nssdb/*.db")] or [*real.glob(".local/share/pki/nssdb/*.db")]
    made_from = [*authorities, bytes(real), *(path.read_bytes() for path in sorted(own_database))]
    name = f"browser-home-{hashlib.sha256(b''.join(made_from)).hexdigest()[:16]}"
    try:
        home = _browser_home(name, authorities, own_database)
    except OSError as error:
        logger.warning("Chromium cannot be told of this machine's own authorities: %s", error)
        return {}
    # Fonts are still the user's.
    usual = {"DATA": ".local/share", "CONFIG": ".config", "CACHE": ".cache"}
    return {"HOME": str(home)} | {
        f"XDG_{kind}_HOME": os.environ.get(f"XDG_{kind}_HOME") or str(real / folder)
        for kind, folder in usual.items()
    }


@functools.cache
def _read(locations: tuple[str, ...]) -> tuple[bytes, ...]:
    *files, folders = locations
    found: set[bytes] = set()
    for variable, file in zip(FILE_VARIABLES, files, strict=True):
        try:
            found |= _certificates_in(Path(file)) if file else set()
        except OSError as error:
            logger.warning("%s names %s: %s.", variable, file, error.strerror)
    for folder in filter(None, (*folders.split(os.pathsep), *LOCAL_FOLDERS)):
        for path in Path(folder).rglob("*"):
            with suppress(OSError):
                found |= _certificates_in(path)
    return tuple(sorted(found and found - _certificates_in(Path(certifi.where()))))


def _certificates_in(path: Path) -> set[bytes]:
    return set(map(base64.b64decode, _PEM.findall(path.read_bytes())))


@functools.cache
def _context(authorities: tuple[bytes, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    # Python 3.13 would refuse many a company's authority that browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    for authority in authorities:
        with suppress(ssl.SSLError):
            context.load_verify_locations(cadata=authority)
    return context


def _browser_home(name: str, authorities: tuple[bytes, ...], own_database: list[Path]) -> Path:
    if not (home := cache_folder() / name).exists():
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            (database := Path(scratch, "home/.pki/nssdb")).mkdir(0o700, parents=True)
            for path in own_database:
                shutil.copy(path, database)
            _trust_in_nss(database, authorities)
            Path(scratch, "home/.fonts").symlink_to(Path.home() / ".fonts")
            with suppress(OSError):  # Another worker was first.
                Path(scratch, "home").rename(home)
    return home


def _trust_in_nss(database: Path, authorities: tuple[bytes, ...]) -> None:
    """What `certutil -A -t C,,` does, by the library that Chromium itself needs."""
    nss, smime = ctypes.CDLL("libnss3.so"), ctypes.CDLL("libsmime3.so")
    for function in (
        nss.PK11_GetInternalKeySlot,
        nss.CERT_GetDefaultCertDB,
        smime.CERT_DecodeCertFromPackage,
    ):
        function.restype = ctypes.c_void_p
    if nss.NSS_InitReadWrite(b"sql:" + bytes(database)):
        raise OSError("NSS cannot make a database")
    slot, trust = ctypes.c_void_p(nss.PK11_GetInternalKeySlot()), (ctypes.c_uint * 3)()
    handle = ctypes.c_void_p(nss.CERT_GetDefaultCertDB())
    if nss.PK11_NeedUserInit(slot):
        nss.PK11_InitPin(slot, None, b"")
    nss.CERT_DecodeTrustString(trust, b"CP,,")
    for number, der in enumerate(authorities):
        if certificate := ctypes.c_void_p(smime.CERT_DecodeCertFromPackage(der, len(der))):
            nss.PK11_ImportCert(slot, certificate, ctypes.c_ulong(0), b"gazeline-%d" % number, 0)
            nss.CERT_ChangeCertTrust(handle, certificate, trust)
            nss.CERT_DestroyCertificate(certificate)
    nss.PK11_FreeSlot(slot)
    nss.NSS_Shutdown()
