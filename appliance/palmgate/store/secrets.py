"""Hash and check PINs and passwords, also those that another kiosk of the site has hashed."""

import json

from palmgate.access.pins import hash_secret, pass_digest, secret_matches
from palmgate.store import facts
from palmgate.store.keys import Keyring, seal, unseal

_PURPOSE = facts.PEPPERS.name


class Secrets:
    """Hashes PINs and passwords with the state's pepper.

    A hash that was made at another door starts with the code of that door's state.
    """

    def __init__(self, keyring: Keyring, stored: facts.Facts) -> None:
        self._facts, self._key = stored, keyring.derive(_PURPOSE)
        self._code, self._own = keyring.site_code, keyring.pepper
        sealed = stored.get(facts.PEPPERS)
        others = json.loads(unseal(self._key, bytes.fromhex(sealed), _PURPOSE)) if sealed else {}
        self.peppers: dict[str, str] = others | {self._code: self._own.hex()}

    def hash(self, secret: str) -> str:
        return hash_secret(secret, self._own)

    def matches(self, stored: str | None, secret: str) -> bool:
        code, dollar, rest = (stored or "").partition("$")
        pepper = bytes.fromhex(self.peppers.get(code or self._code, ""))
        return secret_matches(dollar + rest or None, secret, pepper)

    def pass_digests(self, pin: str) -> list[str]:
        """The PIN's digest under each known pepper, with this state's own first."""
        others = (bytes.fromhex(each) for code, each in self.peppers.items() if code != self._code)
        return [pass_digest(pin, pepper) for pepper in (self._own, *others)]

    def portable(self, stored: str) -> str:
        return self._code + stored if stored.startswith("$") else stored

    def learn(self, peppers: dict[str, str]) -> None:
        if (known := peppers | self.peppers) != self.peppers:
            self._facts.set(
                facts.PEPPERS, seal(self._key, json.dumps(known).encode(), _PURPOSE).hex()
            )
            self.peppers = known
