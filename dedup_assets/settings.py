"""Settings, from `dedup.toml` and `DEDUP_ASSETS_*` variables. Secrets are only ever named here, by variable."""

import os
import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ByteSize,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from dedup_assets.errors import UsageError

CONFIG_NAME = "dedup.toml"
MB = 1_000_000


def normalise_owner(written: str) -> str:
    """Normalises an owner's name, so that macOS's accents or a no-break space make no second owner. Case counts."""
    return written if written.isascii() else " ".join(normalize("NFC", written).split())


Owner = Annotated[str, AfterValidator(normalise_owner)]
Share = Annotated[float, Field(ge=0, le=1)]
Threshold = Annotated[float, Field(ge=0.3, le=1)]


class SettingsSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class FeedSettings(SettingsSection):
    """One source of documents. It is stored in the ledger, so that retries need no arguments."""

    name: str = ""
    """Defaults to the resolved location."""
    location: str
    """A folder, file, manifest, link, bucket (`s3://...`) or mailbox (`imaps://user@host`)."""
    kind: str = "auto"
    """`auto` goes by the location; or `manifest`, `dataset`, `sitemap`, or `package.module:Class` for one's own."""
    mode: Literal["inbox", "mirror"] = "inbox"
    max_retired_share: Share = 0.1
    owner: Owner = "default"
    owner_pattern: str | None = None
    """Takes the owner from the path within the feed (`{owner}/**`) or a mail's recipient (`{owner}@example.com`)."""
    date_pattern: str | None = None
    """Takes the day from the path within the feed, with strftime codes (`%Y/%m/%d`)."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    trusted: bool = False
    """A manifest's `sha256` may stand for the bytes."""
    expects: Literal["pdf", "invoices"] | None = None
    locale: str | None = None
    """Decides ambiguous dates and currency signs on invoices (`en_GB`)."""
    passwords_env: tuple[str, ...] = ()
    """Variables that each hold a password for locked PDFs."""
    headers_env: dict[str, str] = {}
    """HTTP header names, and the variables that hold their values."""
    allow_local_files: bool = False
    allow_private_addresses: bool = False
    options: dict[str, Any] = {}
    """Settings of this kind of feed alone; the feed checks them."""

    def resolved(self, base: Path) -> Self:
        """Returns the same feed with an absolute location and a name."""
        as_given = "://" in self.location or ":" in self.kind
        location = self.location if as_given else str((base / Path(self.location).expanduser()).resolve())
        return self.model_copy(update={"location": location, "name": self.name or location})


class ProofSettings(SettingsSection):
    """A switch for each proof, by its name. One that is not declared here has a switch too, and is on."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, bool]

    same_text: bool = True
    same_look: bool = True
    same_invoice: bool = True

    def is_on(self, name: str) -> bool:
        return getattr(self, name, True)


class GroupingSettings(SettingsSection):
    enabled: bool = True
    threshold: Threshold = 0.65
    thresholds: dict[str, Threshold] = {}
    """By document type: `pdf`, `html`, `text`, ..."""
    conversion_allowance: Annotated[float, Field(ge=0, le=0.2)] = 0.15
    """Taken off the threshold for documents of two types, or read by OCR: converting alone costs similarity."""


class PassageSettings(SettingsSection):
    max_characters: Annotated[int, Field(ge=100, le=100_000)] = 1_500
    every_run: bool = False
    """Cut in every run, as for a consumer of passages. Otherwise they are cut when they are asked for."""


class Limits(SettingsSection):
    file_size: ByteSize = ByteSize(500 * MB)
    """A larger file is kept and flagged, but not read."""
    fetch_size: ByteSize = ByteSize(5_000 * MB)
    """A larger file is not fetched."""
    pages: PositiveInt = 10_000
    pixels: PositiveInt = 250_000_000
    unpacked_size: ByteSize = ByteSize(1_000 * MB)
    members: PositiveInt = 50_000
    nesting: PositiveInt = 8
    seconds: PositiveFloat = 3_600
    memory: ByteSize = ByteSize(4_000 * MB)


class ReadingSettings(SettingsSection):
    ocr: bool = True
    ocr_languages: tuple[Annotated[str, Field(pattern=r"^\w+$")], ...] = ()
    """Tesseract's names, such as `rus`, `ara` and `kor`, for scripts that OCR does not read by itself."""
    formats: tuple[str, ...] = ()
    """Formats of one's own, each as `package.module:Class`."""


class FetchSettings(SettingsSection):
    connections_per_host: PositiveInt = 16
    requests_per_second: PositiveFloat = 500
    """For each host."""
    timeout: PositiveFloat = 30
    retry_days: PositiveFloat = 7
    settle_seconds: Annotated[float, Field(ge=0)] = 60
    """The sensor leaves a file alone until it has been still for this long."""
    poll_seconds: PositiveInt = 120
    """How often the sensor lists the standing feeds."""


class Supplier(SettingsSection):
    name: str
    aliases: tuple[str, ...] = ()
    vendor_id: str | None = None
    tax_ids: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    """The bank accounts that are approved for paying it."""
    owner: Owner | None = None
    """None applies the entry to every owner."""


class Company(SettingsSection):
    """An owner as invoices address it. None of this is ever taken for a supplier's."""

    owner: Owner = "default"
    names: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    tax_ids: tuple[str, ...] = ()
    group: str | None = None
    """The invoices of owners with the same group are compared with each other."""


class InvoiceSettings(SettingsSection):
    extractor: str | None = None
    """An extractor of one's own, as `package.module:Class`."""
    vendor_master: Path | None = None
    """A CSV file or a workbook of further suppliers. It is read only once invoices are compared."""
    suppliers: tuple[Supplier, ...] = ()
    companies: tuple[Company, ...] = ()

    def company(self, owner: str) -> Company | None:
        return next((each for each in self.companies if each.owner == owner), None)


class ConsumerSettings(SettingsSection):
    name: str
    kind: Literal["webhook", "folder", "python"]
    target: str
    """A URL, a folder, or `package.module:function`."""
    view: Literal["index", "payables", "passages"] = "index"
    version: str = "1"
    owner: Owner | None = None
    secret_env: str | None = None

    @model_validator(mode="after")
    def _folders_take_files(self) -> Self:
        if (self.kind, self.view) == ("folder", "passages"):
            raise ValueError("a folder takes files: send passages to a webhook or a function")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DEDUP_ASSETS_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    home: Path = Path(".dedup")
    database_url: SecretStr | None = None
    """PostgreSQL, for the ledger and Dagster's storage alike. By default both are SQLite files in the home."""
    storage_url: str | None = None
    """An object store (`s3://bucket/prefix`) for files and Parquet."""
    dask_scheduler: str | None = None
    alert_url: SecretStr | None = None
    """A webhook that is told of failed runs and checks."""
    review_url: str = "http://127.0.0.1:3001"
    timezone: ZoneInfo = ZoneInfo("UTC")
    workers: PositiveInt = Field(default_factory=lambda: os.cpu_count() or 1)
    writers: PositiveInt = 1
    """On PostgreSQL, the processes over which a run spreads its owners."""
    feeds: tuple[FeedSettings, ...] = ()
    consumers: tuple[ConsumerSettings, ...] = ()
    proofs: ProofSettings = ProofSettings()
    grouping: GroupingSettings = GroupingSettings()
    passages: PassageSettings = PassageSettings()
    limits: Limits = Limits()
    reading: ReadingSettings = ReadingSettings()
    fetching: FetchSettings = FetchSettings()
    invoices: InvoiceSettings = InvoiceSettings()

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for names in ([feed.name or feed.location for feed in self.feeds], [each.name for each in self.consumers]):
            if repeated := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"the name {repeated[0]!r} is used twice")
        return self

    def today(self) -> date:
        return datetime.now(self.timezone).date()


def config_path(config: Path | None = None) -> Path | None:
    """Returns the file named, else `DEDUP_ASSETS_CONFIG`, else `./dedup.toml` if there is one."""
    named = config or os.environ.get("DEDUP_ASSETS_CONFIG")
    if named:
        return Path(named).resolve()
    return Path(CONFIG_NAME).resolve() if Path(CONFIG_NAME).is_file() else None


def load_settings(home: Path | None = None, config: Path | None = None) -> Settings:
    """Reads the settings. Arguments win over variables, and those over the file, to which its paths are relative."""
    path = config_path(config)
    base = path.parent if path else Path.cwd()
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        if isinstance(values.get("home"), str):
            values["home"] = base / values["home"]
        values = _overlay(values, EnvSettingsSource(Settings)())
        settings = Settings(**values)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        message = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise UsageError(f"{path or 'settings'}: {'.'.join(map(str, fault['loc']))}: {message}") from error
    except SettingsError as error:
        raise UsageError(
            f'settings: {error}: give a list or a table in a variable as JSON, such as ["a", "b"]'
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UsageError(f"{path or 'settings'}: {error}") from error
    consumers = tuple(
        each.model_copy(update={"target": str(base / each.target)}) if each.kind == "folder" else each
        for each in settings.consumers
    )
    master = settings.invoices.vendor_master and (base / settings.invoices.vendor_master.expanduser()).resolve()
    return settings.model_copy(
        update={
            "home": (home or settings.home).expanduser().resolve(),
            "feeds": tuple(feed.resolved(base) for feed in settings.feeds),
            "consumers": consumers,
            "invoices": settings.invoices.model_copy(update={"vendor_master": master}),
        }
    )


def _overlay(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)}
    return under | over | {key: _overlay(under[key], over[key]) for key in both}
