"""What each field is called in a file, and which slips suit it."""

import re
from random import Random

SPELLINGS = {
    "name": "name|full name|contact name|customer name|contact|person",
    "first": "first name|given name|forename|fname|first",
    "last": "last name|surname|family name|lname|last",
    "middle": "middle name|middle|mi",
    "salutation": "title|salutation|prefix",
    "sex": "sex|gender",
    "born": "date of birth|dob|birth date|birthday|born",
    "national": "ssn|national id|soc sec no|nhs number|tax id|passport no",
    "address": "address|street address|address 1|addr|address line 1",
    "full_address": "address|full address|location|mailing address",
    "number": "house number|street number|no|house no",
    "street": "street|street name|road",
    "flat": "address 2|unit|apt|address line 2",
    "city": "city|town|locality|suburb|municipality",
    "region": "state|region|county|province",
    "postcode": "zip|postcode|postal code|zip code|post code",
    "phone": "phone|telephone|tel|phone number|contact number",
    "mobile": "mobile|cell|phone 2",
    "email": "email|e-mail|email address|mail",
    "employer": "company|employer|organization|account name",
    "job": "occupation|job title|position|profession",
    "firm": "name|company|company name|organisation|business name|supplier|vendor name|site name|account",
    "website": "website|url|web|domain|homepage",
    "registration": "vat number|company no|ein|licence number|reg no",
    "category": "category|type|class|group|kind",
    "product": "title|name|product name|product|item|item description",
    "brand": "brand|manufacturer|make",
    "model": "model|model no|mpn|part number",
    "barcode": "ean|upc|gtin|barcode",
    "sku": "sku|item code|article no|product code",
    "colour": "color|colour",
    "price": "price|unit price|list price|cost",
    "description": "description|details|summary|text",
    "title": "title|title|name",
    "authors": "authors|author|creators",
    "venue": "venue|journal|booktitle|publication|published in",
    "citation": "citation|reference|text|raw",
    "length": "length|duration|time|runtime",
    "place": "name|place|place name|location|label",
    "lat": "latitude|lat|y",
    "lon": "longitude|lon|lng|long|x",
    "when": "date|timestamp|order date|transaction date|datetime|posted|start time|visit date",
    "reference": "order no|invoice number|transaction id|reference|booking ref|ticket",
    "amount": "amount|total|value|total amount",
    "quantity": "quantity|qty|units",
    "record": "record no|record id|ref|row number|entry|uid|key|rec id",
    "account": "account number|customer no|member id|client code",
    "created": "created|created at|date added|updated at|last modified",
    "notes": "notes|comments|remarks",
    "balance": "balance|score|credit|points",
    "source": "source|origin|dataset|system|list|file",
}
TRANSLATED = ["name", "first", "last", "born", "address", "street", "city", "postcode", "phone", "firm", "price"]
LOCAL = {
    "de": "Name|Vorname|Nachname|Geburtsdatum|Adresse|Straße|Ort|PLZ|Telefon|Firma|Preis",
    "fr": "nom complet|prénom|nom|date de naissance|adresse|rue|ville|code postal|téléphone|raison sociale|prix",
    "es": "nombre completo|nombre|apellidos|fecha de nacimiento|dirección|calle|ciudad|CP|teléfono|empresa|precio",
    "it": "nominativo|nome|cognome|data di nascita|indirizzo|via|comune|CAP|telefono|ragione sociale|prezzo",
    "nl": "naam|voornaam|achternaam|geboortedatum|adres|straat|plaats|postcode|telefoon|bedrijf|prijs",
    "pl": "osoba|imię|nazwisko|data urodzenia|adres|ulica|miasto|kod pocztowy|telefon|firma|cena",
    "pt": "nome completo|nome|sobrenome|nascimento|endereço|rua|cidade|CEP|telefone|empresa|preço",
    "ru": "ФИО|имя|фамилия|дата рождения|адрес|улица|город|индекс|телефон|организация|цена",
    "zh": "姓名|名|姓|出生日期|地址|街道|城市|邮编|电话|公司|价格",
    "ja": "氏名|名|姓|生年月日|住所|町名|市区町村|郵便番号|電話番号|会社名|価格",
}
FIELDS_BY_KIND = {
    "digits": "born national postcode phone mobile fax registration barcode number account",
    "word": "first last middle email website city birthplace brand",
    "label": "sex salutation suffix region country category colour size genre language status method model sku doi",
    "number": """lat lon price amount quantity age year birth_year birth_month birth_day volume issue pages length track
        when reference population elevation weight capacity season episode employees code discount line""",
}
KINDS = {field: kind for kind, fields in FIELDS_BY_KIND.items() for field in fields.split()}


def draw_headers(rng: Random, fields: list[str], locale: str) -> dict[str, str]:
    local = {}
    if locale[:2] in LOCAL and rng.random() < 0.45:
        local = dict(zip(TRANSLATED, LOCAL[locale[:2]].split("|"), strict=True))
    case = rng.choice([str.lower, str.lower, str.lower, str.title, str.title, str.upper, str.capitalize])
    gap = rng.choice(["_", "_", " ", " ", ""])
    nameless = rng.random() < 0.04
    headers: dict[str, str] = {}
    for position, field in enumerate(fields, 1):
        spelling = local.get(field) or rng.choice(SPELLINGS.get(field, field).split("|"))
        header = f"column{position}" if nameless else re.sub("[ _]", gap, case(spelling))
        taken = header.lower() in ["id", *map(str.lower, headers.values())]
        headers[field] = f"{header}{gap}{position}" if taken else header
    return headers
