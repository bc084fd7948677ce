"""Kinds that say how to reach someone."""

import re
from contextlib import suppress

import numpy as np

from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait, folded_forms
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.websites import WEBSITES
from sameas.text.figures.numbers import without_zero_fraction
from sameas.text.languages import any_of

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_NO_EMAIL = re.compile(rf"^({any_of('no_email').replace(' ', '.?')}|x+)@")
_PHONE = re.compile(rf"\+?(?:[\s().\-/]*\d){{7,15}}(?:\s*{any_of('phone_extension')}\.?\s*\d+)?")
_DIALLING_MARKS = re.compile(r"^\+|\(\d+\)|\d[ .\-]\d{2,4}[ .\-]\d{2}|^\d{3}-\d{4}$|^0\d{2,4}[ /]\d{5}|^\d{9,12}\.0$")
_EXTENSION = re.compile(rf"\s*{any_of('phone_extension')}\.?\s*\d+\s*$", re.IGNORECASE)
_FROM_ABROAD = re.compile(r"[\s(]*(\+|00) ?[2-9]")  # after +1 there are always ten digits
_NO_PHONE = "12345678901"  # any run of this is a made-up number
_WEBSITE = re.compile(r"(?:https?://)?(?:www\.)?((?:[\w-]+\.)+[a-z]{2,}(?:[/?#]\S*?)??)/?", re.IGNORECASE)


def _email_forms(cells: list[str], counts: np.ndarray) -> Forms:
    emails = ["".join(cell.casefold().split()) for cell in cells]
    folded = folded_forms(cells, counts)[0]
    return [
        email if text and not _NO_EMAIL.match(email) else "" for email, text in zip(emails, folded, strict=True)
    ], None


def _national_digits(cell: str) -> str:
    """At most the last nine, which are the same with or without a country code or a trunk zero."""
    digits = re.sub(r"\D", "", _EXTENSION.sub("", without_zero_fraction(cell)))
    dialled = digits.lstrip("0")
    # Only in a short number can the last nine digits hold a part of the country code.
    if len(dialled) < 12 and _FROM_ABROAD.match(cell):
        import phonenumbers

        with suppress(phonenumbers.NumberParseException):
            if phonenumbers.is_possible_number(number := phonenumbers.parse(f"+{dialled}")):
                dialled = str(number.national_number)
    return dialled[-9:]


def _phone_forms(cells: list[str], counts: np.ndarray) -> Forms:
    phones = map(_national_digits, cells)
    return [phone if len(set(phone)) > 1 and phone not in _NO_PHONE else "" for phone in phones], None


def _could_hold_phones(sample: Sample) -> bool:
    return sample.share(_PHONE.fullmatch, sample.whole) > 0.7


def _website_forms(cells: list[str], counts: np.ndarray) -> Forms:
    sites = [_WEBSITE.fullmatch(cell.strip()) for cell in cells]
    folded = folded_forms(cells, counts)[0]
    return [
        site[1].casefold() if site else text.replace(" ", "") for site, text in zip(sites, folded, strict=True)
    ], None


def _holds_websites(sample: Sample) -> bool:
    return sample.share(_WEBSITE.fullmatch) > 0.7 and sample.distinct > 0.03 * sample.filled


EMAIL = Kind(
    "email",
    SPELLINGS,
    Trait.OWN,
    _email_forms,
    lambda sample: sample.share(_EMAIL.fullmatch) > 0.3,
    lambda sample: sample.share(_EMAIL.fullmatch) > 0.6,
)
PHONE = Kind(
    "phone",
    SPELLINGS,
    Trait.FEW,
    _phone_forms,
    _could_hold_phones,
    lambda sample: _could_hold_phones(sample) and sample.share(_DIALLING_MARKS.search) > 0.15,
)
WEBSITE = Kind("website", WEBSITES, Trait.FEW, _website_forms, _holds_websites, _holds_websites)
