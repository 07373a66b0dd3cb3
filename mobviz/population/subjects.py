"""Who is studied, and in which order."""

from hashlib import blake2b

from mobviz.dataset import Dataset
from mobviz.errors import InsufficientData
from mobviz.mobility.trace import Trace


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


def own_trace(data: Dataset, user: str) -> Trace:
    if user in data.copies:
        raise InsufficientData(f"The fixes of {user} repeat those of {data.copies[user]}.")
    return data.trace(user)
