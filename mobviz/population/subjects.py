"""Who is studied, and in which order."""

from collections.abc import Iterable
from hashlib import blake2b

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.trace import Trace


def sampling_order(data: Dataset, rng: int = 0) -> list[str]:
    """Everyone with fixes, shuffled: the first few, however many, are a random sample."""
    if not data.tracked_users:
        raise InsufficientData(
            "A population study forecasts positions and examines their dynamics, so it needs "
            "fixes, such as GPS. This data has none."
        )
    return sorted(data.tracked_users, key=lambda user: lot(rng, user))


def lot(*names: object) -> bytes:
    """A random sort key that depends on nothing but these names."""
    return blake2b("\0".join(map(str, names)).encode(), digest_size=8).digest()


def require_users(data: Dataset, users: Iterable[str]) -> None:
    """Someone left out of `data` is the caller's mistake, and no reason to put in a row."""
    for user in users:
        if user not in data.record_counts:
            raise InputError(f"There is no user {user!r} in this dataset.")


def own_trace(data: Dataset, user: str) -> Trace:
    if user in data.copies:
        raise InsufficientData(f"The fixes of {user} repeat those of {data.copies[user]}.")
    return data.trace(user)
