"""What an admin can set about a person."""

from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from palmgate.access.validity import Limit

MAX_EXTRA_UNLOCK_S = 60


class Details(BaseModel):
    """A field that is left out stays as it is, and `None` clears one."""

    model_config = ConfigDict(extra="forbid")

    name: str = ""
    groups: list[str] = []
    group: str | None = None  # short for `groups` with one, or none
    add_groups: list[str] = []
    remove_groups: list[str] = []
    move_groups: dict[str, str] = {}  # from each key to its value, with the dates that they have
    # The dates of their membership of the groups that are given or added with these.
    groups_from: Limit | None = None
    groups_until: Limit | None = None
    cards: list[str] = []
    card: str | None = None  # short for `cards` with one, or none
    add_cards: list[str] = []
    remove_cards: list[str] = []
    pin: str | None = None
    valid_from: Limit | None = None
    valid_until: Limit | None = None
    guardian: str | None = None  # who consents for a child
    suspended: bool = False
    extra_unlock_s: Annotated[float, Field(ge=0, le=MAX_EXTRA_UNLOCK_S)] = 0
    no_hand_until: date | None = None  # `date.max` for good

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        for one in ("group", "card"):
            if {one, f"{one}s"} <= self.model_fields_set:
                raise ValueError(f"give {one} or {one}s, not both")
        return self

    def whole_list(self, one: str) -> list[str] | None:
        """All their groups or cards, for "group" or "card". None if that is not given."""
        if one in self.model_fields_set:
            return [value] if (value := getattr(self, one)) else []
        return getattr(self, f"{one}s") if f"{one}s" in self.model_fields_set else None
