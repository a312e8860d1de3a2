"""Language codes, as the tokenizer, lexicons and fusion compare them."""

# By ISO 639-1 code: the English name of the language, then its other codes.
_LANGUAGES = {
    "en": ("English", "eng"),
    "af": ("Afrikaans", "afr"),
    "ar": ("Arabic", "arb", "ara"),
    "az": ("Azerbaijani", "aze"),
    "be": ("Belarusian", "bel"),
    "bg": ("Bulgarian", "bul"),
    "bn": ("Bengali", "ben"),
    "bs": ("Bosnian", "bos"),
    "ca": ("Catalan", "cat"),
    "cs": ("Czech", "ces", "cze"),
    "cy": ("Welsh", "cym", "wel"),
    "da": ("Danish", "dan"),
    "de": ("German", "deu", "ger"),
    "el": ("Greek", "ell", "gre"),
    "eo": ("Esperanto", "epo"),
    "es": ("Spanish", "spa"),
    "et": ("Estonian", "est"),
    "eu": ("Basque", "eus", "baq"),
    "fa": ("Persian", "fas", "per"),
    "fi": ("Finnish", "fin"),
    "fr": ("French", "fra", "fre"),
    "ga": ("Irish", "gle"),
    "gd": ("Scottish Gaelic", "gla"),
    "gl": ("Galician", "glg"),
    "he": ("Hebrew", "heb"),
    "hi": ("Hindi", "hin"),
    "hr": ("Croatian", "hrv"),
    "hu": ("Hungarian", "hun"),
    "hy": ("Armenian", "hye", "arm"),
    "id": ("Indonesian", "ind"),
    "is": ("Icelandic", "isl", "ice"),
    "it": ("Italian", "ita"),
    "ja": ("Japanese", "jpn"),
    "ka": ("Georgian", "kat", "geo"),
    "km": ("Khmer", "khm"),
    "ko": ("Korean", "kor"),
    "la": ("Latin", "lat"),
    "lt": ("Lithuanian", "lit"),
    "lv": ("Latvian", "lav"),
    "mk": ("Macedonian", "mkd", "mac"),
    "ms": ("Malay", "zsm", "msa", "may"),
    "nb": ("Norwegian Bokmål", "nob", "no", "nor"),
    "nl": ("Dutch", "nld", "dut"),
    "nn": ("Norwegian Nynorsk", "nno"),
    "pl": ("Polish", "pol"),
    "pt": ("Portuguese", "por"),
    "ro": ("Romanian", "ron", "rum"),
    "ru": ("Russian", "rus"),
    "sk": ("Slovak", "slk", "slo"),
    "sl": ("Slovene", "slv"),
    "sq": ("Albanian", "als", "sqi", "alb"),
    "sr": ("Serbian", "srp", "sh", "hbs"),
    "sv": ("Swedish", "swe"),
    "sw": ("Swahili", "swa"),
    "te": ("Telugu", "tel"),
    "th": ("Thai", "tha"),
    "tr": ("Turkish", "tur"),
    "uk": ("Ukrainian", "ukr"),
    "ur": ("Urdu", "urd"),
    "vi": ("Vietnamese", "vie"),
    "zh": ("Chinese", "cmn", "zho", "chi"),
}
_CODES_BY_ALIAS = {alias.lower(): code for code, aliases in _LANGUAGES.items() for alias in aliases}


def normalize_language_code(language: str) -> str:
    """Return `fr` for `FR`, `fr-CA`, `fra` or `French`. An unlisted `language` only loses its case and its region."""
    code = language.strip().lower().replace("_", "-").partition("-")[0]
    return _CODES_BY_ALIAS.get(code, code)


def get_language_name(code: str) -> str:
    """Return the English name for the normalized `code`, or `code` itself if it is unlisted."""
    return _LANGUAGES[code][0] if code in _LANGUAGES else code
