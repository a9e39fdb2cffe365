"""What a few members are to be trained on, and how."""

from dataclasses import dataclass

from heatuq.arrays import Floats, Integers


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...]
    activation: str
    optimiser: str
    learning_rate: float
    steps: int
    batch_size: int
    huber: float  # the loss is linear beyond this scaled residual; infinite for least squares
    weight_decay: float  # also sets a group lasso that prunes idle features
    dropout: float
    patience: int  # epochs without progress before stopping; 0 runs the whole schedule
    shape_weight: float


@dataclass(frozen=True)
class Probes:
    """Pairs of nearby points; the network's rise from start to end belongs in [low, high]."""

    start: Floats
    end: Floats
    low: Floats
    high: Floats
    step: Floats


@dataclass(frozen=True)
class Task:
    features: Floats  # (rows, features)
    target: Floats
    drawn_rows: Integers  # (draws, rows each), with repeats for a bootstrap
    held_rows: Integers | None  # each draw's validation rows
    draws: Integers  # the draw behind each member
    probes: Probes | None
    settings: Settings
    seed: int

    @property
    def train_rows(self) -> Integers:
        return self.drawn_rows[self.draws].astype(int)

    @property
    def validation_rows(self) -> Integers | None:
        return None if self.held_rows is None else self.held_rows[self.draws].astype(int)
