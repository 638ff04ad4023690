"""What a column of a stock's table holds, by its heading."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from ecoleeway.models.io.tables import heading_key

YEARS = "year", "years", "yr", "yy", "fishing year", "season", "time", "año", "ano", "année", "jahr"


class Role(Enum):
    CATCH = auto()
    INDEX = auto()
    STANDARD_ERROR = auto()
    VARIATION = auto()
    # Its rows are named by another column.
    VALUE = auto()
    OTHER = auto()
    UNKNOWN = auto()


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{words})\d*(?:_|$)")


# The first that matches decides.
_WORDS = {
    Role.STANDARD_ERROR: _any_word("(log_?)?(se|sd)|s_e|std_?err(or)?|standard_error|stdev"),
    Role.VARIATION: _any_word("cv"),
    Role.INDEX: _any_word("[cl]pue|index|indices|survey|abundance|catch_(rate|per|effort)|obsi"),
    Role.OTHER: _any_word("effort|price|tac|quota|vessels|boats|hooks|days|notes?|comments?|id"),
    Role.CATCH: _any_word("catch(es)?|landings?|discards?|yield|removals|harvest|capturas?|obsc"),
    Role.VALUE: re.compile("^(values?|obs|observed|observation|estimate)$"),
}
_ENDS = "lower|upper|low|high|lo|hi|lwr|upr|[lu]c[il]|ci"
_END, _OF_AN_INTERVAL = _any_word(_ENDS), re.compile(rf"(?:{_ENDS}|bound|limit|cl)?(?:9[05]%?)?")
_LETTERS = {"c": Role.CATCH, "i": Role.INDEX}


def words_of(heading: str) -> str:
    return re.sub(r"[./]+", "_", heading_key(heading)).strip("_")


def role_of(heading: str) -> Role:
    words = words_of(heading)
    found = (role for role, pattern in _WORDS.items() if pattern.search(words))
    return _LETTERS.get(words) or next(found, Role.UNKNOWN)


def error_subject(heading: str) -> str:
    """The words of the series that a column of errors names, if any."""
    return _WORDS[role_of(heading)].sub("_", words_of(heading), count=1).strip("_")


def is_interval_end(heading: str, others: Iterable[str]) -> bool:
    """Such as "lower" or "CPUE upper 95% CI", but not "Upper Bay survey"."""
    words = words_of(heading)
    rest = "_".join(word for word in words.split("_") if not _OF_AN_INTERVAL.fullmatch(word))
    return bool(_END.search(words)) and rest in {"", *map(words_of, others)}


def is_total(name: str) -> bool:
    return bool(_any_word("total|all|sum").search(words_of(name)))
