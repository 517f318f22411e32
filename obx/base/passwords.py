"""Keeping the password of a database's URL out of all that obx says or writes.

>>> without_passwords("cannot read postgresql://ann:s3@cret@db/wells?password=x&port=1")
'cannot read postgresql://ann:***@db/wells?password=***&port=1'
"""

import re

HIDDEN = "***"

# A `Path` makes one slash of the two. A scheme has more than the one letter of a drive.
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")
_AFTER_THE_USER = re.compile(r"((?<=[\w+.-]{2}):/{1,2}[^\s:/]*:)(?!\d+/)\S*@")
_AS_A_PARAMETER = re.compile(
    r"((?:[?&;]|%3B)\w*(?:password|passwd|pwd|token)(?:=|%3D))[^\s&]*", re.I
)


def is_url(location: object) -> bool:
    return bool(_URL.match(str(location)))


def without_passwords(text: str) -> str:
    if ":/" not in text:
        return text
    return _AS_A_PARAMETER.sub(rf"\1{HIDDEN}", _AFTER_THE_USER.sub(rf"\1{HIDDEN}@", text))
