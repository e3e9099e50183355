"""On which days each feed has delivered, and so when it is expected to."""

from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection

from dedup_assets.reports.queries import traces

_WEEKS = 4
_DAILY_SHARE, _FEWEST_DAYS = 0.7, 3


class FeedHistory:
    """Reads the ledger a day at a time, and each day once."""

    def __init__(self, connection: Connection, today: date) -> None:
        self.connection, self.today = connection, today
        self._days: dict[date, dict[str, float]] = {}

    def feeds_on(self, day: date) -> dict[str, float]:
        """The feeds that have deliveries of this day, each with the time at which one of them was listed."""
        if day not in self._days:
            self._days[day] = traces.feeds_delivering(self.connection, str(day))
        return self._days[day]

    def days_before(self, feed: str, day: date) -> list[date]:
        """The days of the four weeks before on which the feed delivered, the latest first."""
        return [each for each in _weeks_before(day) if feed in self.feeds_on(each)]

    def last_days(self) -> dict[str, date]:
        """The latest day of each feed that has delivered today or in the four weeks before."""
        return {feed: day for day in [*reversed(_weeks_before(self.today)), self.today] for feed in self.feeds_on(day)}

    def missing_on(self, day: date) -> list[str]:
        """The feeds that usually deliver on such a day, and have not."""
        known = {feed for each in _weeks_before(day) for feed in self.feeds_on(each)}
        return sorted(feed for feed in known - self.feeds_on(day).keys() if self._is_expected(feed, day))

    def gone_quiet(self) -> set[str]:
        """The feeds that have not delivered since a day on which they were expected to."""
        return {
            feed
            for feed, last in self.last_days().items()
            for later in range(1, (self.today - last).days - self._usual_delay(feed))
            if self._is_expected(feed, last + timedelta(later))
        }

    def _is_expected(self, feed: str, day: date) -> bool:
        """It delivered on three of the last four such weekdays or, while it is young, on most days."""
        ages = [(day - each).days for each in self.days_before(feed, day)]
        weekdays = [age in ages for age in range(7, max(ages, default=0) + 1, 7)]
        daily = len(ages) >= max(_FEWEST_DAYS, _DAILY_SHARE * max(ages, default=0)) and all(weekdays)
        return daily or sum(weekdays) >= _WEEKS - 1

    def _usual_delay(self, feed: str) -> int:
        """Days by which its files follow their date, as where each morning brings yesterday's."""
        days = self.days_before(feed, self.today)
        arrivals = {day: datetime.fromtimestamp(self.feeds_on(day)[feed], UTC).date() for day in days}
        if len(set(arrivals.values())) < _FEWEST_DAYS:  # a history that was loaded at once shows no habit
            return 0
        return max(0, min((arrival - day).days for day, arrival in arrivals.items()))


def _weeks_before(day: date) -> list[date]:
    return [day - timedelta(back) for back in range(1, min(7 * _WEEKS + 1, day.toordinal()))]
