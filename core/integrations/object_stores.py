"""Files on S3 and other object stores, through fsspec. They are downloaded, and then read like any other."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import OutageError, SourceError, WinnowError, optional
from ..sources.databases.addresses import without_secrets


class ObjectStore:
    """A file, folder or pattern at a URI."""

    def __init__(self, uri: str, label: str | None = None) -> None:
        self._uri, self.label = uri, label or re.sub(r"(?<=://)[^/@]*:[^/@]*@", "", uri)
        fsspec = optional("fsspec", "s3")
        try:
            self._system, self.path = fsspec.url_to_fs(uri, use_listings_cache=False, skip_instance_cache=True)
        except (ImportError, ValueError) as error:
            raise SourceError(f"{self.label} cannot be read: {str(error).rstrip('.')}.") from None
        self.path = self.path.rstrip("/")

    def listing(self) -> tuple[str, dict[str, dict[str, Any]]]:
        """The folder that the files are under, and what is known of each, by its path from there."""
        with self._explained():
            if (is_pattern := "*" in self.path) or self._system.isfile(self.path):
                root = self.path.partition("*")[0].rpartition("/")[0]
                found = (
                    self._system.glob(self.path, detail=True)
                    if is_pattern
                    else {self.path: self._system.info(self.path)}
                )
            else:
                root, found = self.path, self._system.find(self.path, detail=True)
            if not found and not is_pattern and not self._system.exists(self.path):
                raise FileNotFoundError
        paths = {path.removeprefix(root).lstrip("/"): facts for path, facts in found.items() if facts["type"] == "file"}
        # A key is any text, and must not lead out of the folder that it is downloaded to.
        return root, {path: facts for path, facts in paths.items() if not {"", ".."} & set(re.split(r"[/\\]", path))}

    def fetch(self, root: str, path: str, folder: Path) -> Path:
        target = folder.joinpath(*PurePosixPath(path).parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._system.get_file(f"{root}/{path}", str(target))
        return target

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise SourceError(f"There is nothing at {self.label}. Check its address.") from None
        except WinnowError:
            raise
        except Exception as error:  # each store's library has errors of its own
            cause = without_secrets(str(error) or type(error).__name__, self._uri).splitlines()[0].rstrip(".")
            step = "Check its address and the credentials, and that the store is up."
            raise OutageError(f"Cannot read {self.label}: {cause}. {step}") from None


@contextmanager
def downloaded(uri: str) -> Iterator[Path]:
    """A local copy under the same name, so that it gives the same dataset and time."""
    store = ObjectStore(uri)
    root, files = store.listing()
    if not files:
        raise SourceError(f"There is no file at {store.label}. Check its address.")
    with tempfile.TemporaryDirectory(prefix="winnow-") as temporary:
        folder = Path(temporary, PurePosixPath(root).name.strip(".") or "files")
        for path in files:
            store.fetch(root, path, folder)
        yield folder / store.path.removeprefix(root).lstrip("/")
