"""Words that sqlglot reads as columns, although no table lists them."""

from __future__ import annotations

import re

_DATE_PART = re.compile(
    r"(?:(?:iso_?)?(?:year|week|dow)|quarter|month|day|hour|minute|(?:milli|micro|nano)?second|decade|century"
    r"|millennium|epoch|doy|(?:day|week)_?of_?(?:week|month|year))s?",
    re.IGNORECASE,
)
_PROVIDED = re.compile(
    r"current_(?:user|role|schema|catalog)|session_user|sysdate|user|default|rownum|rowid|level|connect_by_is\w+"
    r"|_partition(?:time|date)|_table_suffix|_file_name|_metadata|grouping__id|ctid|xmin|xmax|tableoid"
    r"|metadata\$\w+|\$(?:path|size|file_\w+|partition|bucket|action)",
    re.IGNORECASE,
)


def is_date_part(name: str) -> bool:
    return _DATE_PART.fullmatch(name) is not None


def is_keyword(name: str) -> bool:
    return is_date_part(name) or _PROVIDED.fullmatch(name) is not None
