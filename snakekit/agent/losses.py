"""Keeping count of an agent's losses, for learning.csv."""


class RunningMean:
    """The mean loss of the updates since it was last taken."""

    def __init__(self) -> None:
        self.total = 0.0
        self.updates = 0

    def add(self, mean: float, updates: int = 1) -> None:
        """Count so many updates, which had this loss on average."""
        self.total += mean * updates
        self.updates += updates

    def take(self) -> float | None:
        """The mean, or None if there was no update. The count then starts anew."""
        mean = self.total / self.updates if self.updates else None
        self.total = 0.0
        self.updates = 0
        return mean


class Losses:
    """Two counts, because an agent that learns outside `update` may record nothing, and still train its model."""

    def __init__(self) -> None:
        self.recorded = RunningMean()  # what `update` returned, or `record_loss` was given
        self.of_model = RunningMean()  # what the model's `fit` and `train_on_batch` gave

    def take_mean(self) -> float | None:
        """Since the last call: of the losses that were recorded, or else of the model's own training."""
        recorded = self.recorded.take()
        of_model = self.of_model.take()
        return of_model if recorded is None else recorded
