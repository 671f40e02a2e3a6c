"""Dates and times as people write them."""

from datetime import UTC, datetime


def parse_time(cell: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(cell + "-01" if len(cell) == 7 else cell)
    except ValueError:
        return None
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
