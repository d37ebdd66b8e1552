"""The options of `simulate` that shape a result."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from learngames.parameters import Parameters

MAX_PERIODS = 1_000_000_000
MAX_RUNS = 100_000_000
MAX_RECORDED_PERIODS = 100_000
AVERAGING_SAMPLES = 200

Period = Annotated[int, Field(ge=0, le=MAX_PERIODS)]
Duration = Annotated[int, Field(ge=1, le=MAX_PERIODS)]


class Options(Parameters):
    """See `simulate` for what each means."""

    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 1
    seed: Annotated[int, Field(ge=0)] = 0
    periods: Period | None = None
    max_periods: Duration = 10_000_000
    window: Duration = 10_000
    tolerance: Annotated[float, Field(gt=0, lt=1)] = 1e-3
    check_every: Duration = 100
    record: Annotated[tuple[Period, ...], Field(max_length=MAX_RECORDED_PERIODS)] = ()
    average_over: Duration | None = None
    engine: Literal["kernel", "env"] = "kernel"

    @property
    def last_period(self) -> int:
        return self.max_periods if self.periods is None else self.periods

    @property
    def checks_needed(self) -> int:
        return -(-self.window // self.check_every)

    @cached_property
    def averaged_periods(self) -> list[int]:
        """Evenly spaced periods of the final stretch, ending with the last."""
        if self.average_over is None:
            return []
        count = min(self.average_over, AVERAGING_SAMPLES)
        return sorted(self.last_period - k * self.average_over // count for k in range(count))

    @cached_property
    def snapshot_periods(self) -> list[int]:
        """The periods after which an engine keeps the policies."""
        return sorted({*self.record, *self.averaged_periods})

    @field_validator("record", mode="before")
    @classmethod
    def _refuse_long_range(cls, record: Any) -> Any:
        if isinstance(record, range) and len(record) > MAX_RECORDED_PERIODS:
            raise ValueError(f"should have at most {MAX_RECORDED_PERIODS:,} periods")
        return record

    @field_validator("record")
    @classmethod
    def _sort(cls, record: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(np.unique(record).tolist())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.record and self.record[-1] > self.last_period:
            raise ValueError(
                f"record has period {self.record[-1]:,}, but runs end at {self.last_period:,}"
            )
        if self.average_over is not None and self.average_over > (self.periods or 0):
            raise ValueError("average_over needs periods, and at least as many as it averages over")
        return self
