"""Who may reach the server, and how much they may send."""

import hmac
import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from sameas.errors import SameasError
from sameas.formats.limits import LARGEST_BODY, LARGEST_UPLOAD
from sameas.runtime.progress import notes

_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


def stored_seed(path: Path) -> bytes:
    """A random seed that is kept between runs, since OpenRefine stores the service's address in its cells."""
    seed = secrets.token_bytes()
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        if stored := path.read_bytes():
            return stored
        path.write_bytes(seed)
    except OSError as error:
        notes.warning(f"{path}: {error.strerror}, so OpenRefine's address lasts for this run only. Check --data.")
    return seed


@dataclass(frozen=True)
class Access:
    """Cannot be made for a `host` beyond loopback without a `token`, unless `no_token` opts out."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    """A token that the user chose. If there is one, linking needs it as well as reviews."""
    no_token: bool = False
    names: tuple[str, ...] = ()
    """Other host names that requests may use for this server."""
    body_bytes: int = LARGEST_BODY
    upload_bytes: int = LARGEST_UPLOAD
    run_token: str = field(default_factory=secrets.token_hex, repr=False)
    """Made for each run, so it is useless to a later program on the same port that the browser sends it to."""
    key_seed: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def __post_init__(self) -> None:
        if self.token is not None and self.no_token:
            raise SameasError("Give either a token (--token or SAMEAS_TOKEN) or --no-token, not both.")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise SameasError("The token must be at least 16 characters: letters, digits and . _ ~ + / = - only.")
        if not is_loopback(self.host) and self.token is None and not self.no_token:
            raise SameasError(
                f"--host {self.host!r} lets other machines search your KB. Set a secret in SAMEAS_TOKEN, "
                "or pass --no-token if all who can reach this machine may do so."
            )

    @property
    def secret(self) -> str:
        """The token that opens everything. Reviews always need it."""
        return self.token or self.run_token

    @property
    def key(self) -> str:
        """The secret in the URLs for OpenRefine and GERBIL. They store and share it, so it opens only their routes."""
        seed = self.token.encode() if self.token else self.key_seed
        return hmac.new(seed, b"reconcile and nif", "sha256").hexdigest()[:32]

    def knows_host(self, header: str) -> bool:
        """Guard against DNS rebinding. A website can point its own name here, but has no IP address or token to use."""
        found = _HOST.fullmatch(header.lower())
        if not found:
            return False
        name = found[1] or found[2]
        if is_loopback(name) or name in map(str.lower, (self.host, *self.names)):
            return True
        return not is_loopback(self.host) and (self.token is not None or _address(name) is not None)
