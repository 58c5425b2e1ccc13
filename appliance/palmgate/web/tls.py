"""A certificate for a site that brings none of its own."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from palmgate.store.files import write_private

TLS_FILE = "tls.pem"


def own_certificate(state: Path, names: Sequence[str]) -> Path:
    """A file with a key and its self-signed certificate, made anew when the names change."""
    file, alternatives = (
        state / TLS_FILE,
        x509.SubjectAlternativeName([x509.DNSName(n) for n in names]),
    )
    if file.exists() and alternatives in [each.value for each in _read(file).extensions]:
        return file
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
