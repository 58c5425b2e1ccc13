"""A certificate for a site that brings none of its own."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from palmgate.store.files import write_private
from palmgate.store.keys import TLS_FILE


def own_certificate(state: Path, names: Sequence[str]) -> Path:
    """A file with a key and its self-signed certificate.

    Clients pin it, so it is made anew only if it lacks one of the names.
    """
    file, wanted = state / TLS_FILE, [x509.DNSName(name) for name in names]
    if file.exists():
        present = _read(file).extensions.get_extension_for_class(x509.SubjectAlternativeName)
        if set(wanted) <= set(present.value):
            return file
    alternatives = x509.SubjectAlternativeName(wanted)
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "palmgate")])
    # Fixed dates, since the clock may be wrong when it is made.
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), *dates
    )
    certificate = builder.add_extension(alternatives, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    write_private(
        file,
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain),
    )
    return file


def fingerprint(file: Path) -> str:
    return _read(file).fingerprint(hashes.SHA256()).hex(":").upper()


def _read(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(file.read_bytes())
