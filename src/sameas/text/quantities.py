"""Words that tell one variant of a thing from another: numbers, sizes, colours and units. All are folded."""


def _groups(listed: str) -> list[list[str]]:
    """Words that mean the same stand together, between semicolons."""
    return [group.split() for group in listed.split(";")]


_COUNTING = _groups(
    """one two three four five six seven eight nine ten;
    first second third fourth fifth sixth seventh eighth ninth tenth;
    1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th;
    i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx;
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20"""
)
NUMBER_WORDS = {word: number for words in _COUNTING for number, word in enumerate(words, 1)}

SIZES = _groups("xxs; xs; s small; m medium; l large; xl; xxl 2xl; xxxl 3xl")

COLOURS = _groups(
    """black schwarz noir negro nero zwart; white weiss blanc blanco bianco; red rot rouge rojo rosso rood;
    blue blau bleu azul blauw; green grun vert verde groen; yellow gelb jaune amarillo giallo; orange; pink; purple;
    brown braun; grey gray grau gris grigio; silver silber; gold; navy; beige; burgundy; khaki; teal"""
)

UNITS = _groups(
    """gb go gig; tb; mb; mp megapixel megapixels; mm; cm; inch inches; ft; kg; g gr; mg; lb lbs; oz;
    l ltr litre litres liter; ml; cl; w watt watts; v volt; hz; mhz; ghz; mah; rpm; pack pk pcs ct count"""
)
