"""A document as grouping sees it, and how alike two must be."""

from msgspec import Struct

from dedup_assets.settings import GroupingSettings


class GroupingInput(Struct, array_like=True, gc=False):
    owner: str
    text: str
    """Without boilerplate."""
    type: str = "text"
    name: str = ""
    """Name stem, type and title. Documents that share them and a length are compared, whatever their bands."""
    picture_hash: int | None = None
    ocr: bool = False
    invoice: bool = False


def stricter_threshold(one: GroupingInput, other: GroupingInput, grouping: GroupingSettings) -> float:
    by_type, default = grouping.thresholds, grouping.threshold
    return max(by_type.get(one.type, default), by_type.get(other.type, default))


def threshold_between(one: GroupingInput, other: GroupingInput, grouping: GroupingSettings) -> float:
    """Returns the stricter of their types' thresholds, less the allowance if one may be a conversion of the other."""
    stricter = stricter_threshold(one, other, grouping)
    converted = one.type != other.type or one.ocr or other.ocr
    return round(stricter - grouping.conversion_allowance, 6) if converted else stricter


def lowest_threshold(grouping: GroupingSettings) -> float:
    return min([grouping.threshold, *grouping.thresholds.values()]) - grouping.conversion_allowance
