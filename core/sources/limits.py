"""How large an input may be. Past these, Winnow refuses it before doing any heavy work."""

from ..errors import SourceError

MAX_COLUMNS = 5_000
MAX_CELL = 2_000_000  # characters, in a text file
MAX_LINE = 32_000_000  # characters
MAX_NESTING = 32
MAX_SHEET_CELLS = 100_000_000  # from A1 to the last row and column that hold a value
MAX_DOCUMENT = 500_000_000  # characters of a JSON document, or unpacked bytes of a workbook: each is held in memory
# A gzipped table grows about tenfold, and takes several bytes a line. A small one may do as it likes.
MAX_UNPACKING = 200
MAX_LINES_A_BYTE = 20
FREE_LINES = 1_000_000


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SourceError(f"{name} has {columns:,} columns or more; the limit is {MAX_COLUMNS:,}. Split the table.")


def cell_too_long(name: str, place: str) -> SourceError:
    return SourceError(
        f"{name} has a cell at {place} that runs past the limit of {MAX_CELL:,} characters. "
        "Shorten it, or close its quote."
    )
