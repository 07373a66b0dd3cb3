"""Who is studied, and in which order."""

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.trace import Trace
from mobviz.forecasting.design import lot
from mobviz.forecasting.task import mixed_devices


def sampling_order(data: Dataset, rng: int = 0) -> list[str]:
    """Everyone with fixes, shuffled: the first few, however many, are a random sample."""
    if not data.tracked_users:
        raise InsufficientData(
            "A population study forecasts positions and examines their dynamics, so it needs "
            "fixes, such as GPS. This data has none."
        )
    return sorted(data.tracked_users, key=lambda user: lot(rng, user))


def own_trace(data: Dataset, user: str) -> Trace:
    if user in data.copies:
        raise InsufficientData(f"The fixes of {user} repeat those of {data.copies[user]}.")
    if user in data.erratic_users:
        raise InsufficientData(mixed_devices(user, "be studied"))
    return data.trace(user)
