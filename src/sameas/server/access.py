"""Who may reach the server, and how much they may send."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from sameas.errors import SameasError
from sameas.formats.limits import LARGEST_BODY, LARGEST_UPLOAD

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


@dataclass(frozen=True)
class Access:
    """Cannot be made for a `host` beyond loopback without a `token`, unless `no_token` opts out."""

    host: str = "127.0.0.1"
    token: str | None = None
    no_token: bool = False
    names: tuple[str, ...] = ()
    """Further names that requests may call the server by."""
    body_bytes: int = LARGEST_BODY
    upload_bytes: int = LARGEST_UPLOAD

    def __post_init__(self) -> None:
        if self.token is not None and self.no_token:
            raise SameasError("Give either a token (--token or SAMEAS_TOKEN) or --no-token, not both.")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise SameasError("The token must be at least 16 characters: letters, digits and . _ ~ + / = - only.")
        if not is_loopback(self.host) and self.token is None and not self.no_token:
            raise SameasError(
                f"--host {self.host!r} lets other machines read and change your reviews. Set a secret in SAMEAS_TOKEN "
                "or with --token, or pass --no-token if all who can reach this machine may do so."
            )

    @property
    def key(self) -> str | None:
        """For tools that take only a URL. They store and share it, so it opens less than the token does."""
        return self.token and hmac.new(self.token.encode(), b"reconcile and nif", "sha256").hexdigest()[:32]

    def knows_host(self, header: str) -> bool:
        """A website can point a name of its own at this machine, but not an address, and it lacks the token."""
        found = _HOST.fullmatch(header.lower())
        if not found:
            return False
        name = found[1] or found[2]
        if is_loopback(name) or name in map(str.lower, (self.host, *self.names)):
            return True
        return not is_loopback(self.host) and (self.token is not None or _address(name) is not None)
