"""Headers, units, totals and notes, as people lay them out."""

import gzip

import pytest

from core import Workspace
from core.contract import parse_contract
from core.errors import SourceError
from core.sources import MALFORMED, SET_ASIDE, DoubtError
from core.sources.footer import NOTE, TOTALS
from core.sources.set_aside import SUBTOTAL, UNITS
from tests.sources.reading import opened, typed_rows

SUPPLIERS = "supplier,phone,owed\nShell,555,120\nBP,556,900\nEsso,557,340\n"
TICKETS = "title,owner,days\nPrinter jams on floor two,Ann,3\nLogin page is slow,Bo,1\nNew laptop,Cy,9\n"
PAYMENTS = (
    "Date;Objet;Montant;Devise\n13/02/2025;Pain;-3,10;EUR\n14/02/2025;Lait;-1,25;EUR\n15/02/2025;Gaz;-80,00;EUR\n"
)


def reasons(path):
    source, rows = opened(path, set_aside=True)
    return [row[-1] if SET_ASIDE in source.extras else None for row in rows]


@pytest.mark.parametrize(
    ("table", "end", "right"),
    [
        (SUPPLIERS, "Total,,1360\n", [TOTALS]),
        (SUPPLIERS, "Grand total,,99\n", [TOTALS]),
        (SUPPLIERS, "Total,,1360\nSource: the ledger,,\n(3 rows)\n", [TOTALS, NOTE, NOTE]),
        (SUPPLIERS, '"Note: some are counted twice, so ",,\n do not add them up.,,\n', [NOTE, NOTE]),
        (SUPPLIERS, "Note: in euros, before tax, rounded, unaudited\n", [NOTE]),
        (SUPPLIERS, "Notes,,\nIn euros,,\n", [NOTE, NOTE]),
        (SUPPLIERS, "Notes,,\n", [None]),
        (SUPPLIERS, "* provisional,,\n", [NOTE]),
        (SUPPLIERS, "These figures are provisional and may yet change,,\n", [NOTE]),
        (SUPPLIERS, "Created by Ann,,\n", [NOTE]),
        (TICKETS, "Created by the helpdesk on 2025-04-03\n", [NOTE]),
        (SUPPLIERS, "Total,,210\n", [None]),
        (SUPPLIERS, "Total,558,1390\n", [None]),
        (SUPPLIERS, "Aral Nord,,\n", [None]),
        (TICKETS, "Created by mistake,,\n", [None]),
        (TICKETS, "Note: the lift is stuck,,\n", [None]),
        (TICKETS, "3 records are missing from the export,,\n", [None]),
    ],
)
def test_a_footer_is_marked_and_a_row_that_resembles_one_is_data(write, table, end, right):
    assert reasons(write("in.csv", table + end)) == [None] * 3 + right


def test_a_note_that_does_not_fit_the_columns_is_kept_whole(write):
    source, rows = opened(write("in.csv", SUPPLIERS + "Note: a, b, c, d\n"), set_aside=True)
    assert (source.extras, rows[-1][-2:]) == ((MALFORMED, SET_ASIDE), ("Note: a, b, c, d", NOTE))


def test_subtotals_and_the_files_of_a_folder_keep_their_marks(write, tmp_path):
    write("a.csv", "area,item,n\nN,tea,1\nN,jam,2\nN Total,,3\nS,tea,4\nS Total,,4\nGrand Total,,7\n")
    write("b.csv", "area,item,n\nW,tea,5\n")
    assert reasons(tmp_path / "*.csv") == [None, None, SUBTOTAL, None, SUBTOTAL, SUBTOTAL, None]


@pytest.mark.parametrize(
    ("second", "right"),
    [
        (",-,$", UNITS),
        (",,(kg)", UNITS),
        ("Units,pieces,pounds", UNITS),
        ("Laden,Kisten,Betrag", UNITS),
        ("Ayr,n/a,n/a", None),
        ("Ayr,closed,closed", None),
        ("Ayr,,lots", None),
        (",,oops", None),
        ("Ayr,C536379,POST", None),
        ("Ayr,3 big,12 EUR", None),
    ],
)
def test_a_row_of_units_is_marked(write, second, right):
    assert reasons(write("in.csv", f"shop,boxes,amount\n{second}\nEly,3,80.25\nRye,4,12.50\n")) == [right, None, None]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Depot,In,,Out,\n,Boxes,Kg,Boxes,Kg", ["Depot", "In Boxes", "In Kg", "Out Boxes", "Out Kg"]),
        ("Stock\n,In,,Out,\nDepot,2024,2025,2024,2025", ["Depot", "In 2024", "In 2025", "Out 2024", "Out 2025"]),
        ("Depot,In,,Staff,Vans\n,Boxes,Kg,,", ["Depot", "In Boxes", "In Kg", "Staff", "Vans"]),
        ("Who,In,In,Out,Out\nDepot,a,b,c,d", ["Depot", "a", "b", "c", "d"]),
        ("Stock,,,,\nDepot,n,n,m,m", ["Depot", "n", "n_2", "m", "m_2"]),
    ],
)
def test_stacked_headings_are_joined(write, header, names):
    source, rows = opened(write("in.csv", f"{header}\nAyr,1,20,3,40\nEly,5,60,7,80\n"))
    assert (list(source.columns), len(rows)) == (names, 2)


@pytest.mark.parametrize(
    "summary",
    [
        "Extrait\n0099;21/11/2024;19/02/2025;36;19/02/2025;812,40 EUR\n\n",
        "0099;21/11/2024;19/02/2025;36;812,40 EUR\n",
        "Compte;Du;Au;Lignes;Solde\n0099;21/11/2024;19/02/2025;36;812,40\n\n",
        "Compte;0099\nSolde;812,40\n\n",
    ],
)
def test_a_summary_above_the_header_is_skipped(write, summary):
    assert opened(write("in.csv", summary + PAYMENTS))[1] == opened(write("clean.csv", PAYMENTS))[1]


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ([], ["column_1", "column_2", "column_3"]),
        (["day", "what"], ["day", "what", "column_3"]),
        (["column_2"], ["column_1", "column_2", "column_3"]),
    ],
)
@pytest.mark.parametrize("start", ["", "\ufeff", "\n", "sep=;\n"])
def test_a_file_with_no_header(write, start, expected, names):
    source, rows = opened(
        write("in.csv", start + "2025-03-04;Rent;-7,5\n2025-03-05;Pay;19\n"), "header_row: 0", expected
    )
    assert (list(source.columns), rows) == (names, [("2025-03-04", "Rent", "-7,5"), ("2025-03-05", "Pay", "19")])


def test_rows_may_all_leave_out_their_last_empty_cells(write):
    source, rows = opened(write("in.csv", "id,n,note,more\n1,5\n2,6,late\n3,7\n"))
    assert (source.extras, rows) == ((), [("1", "5", None, None), ("2", "6", "late", None), ("3", "7", None, None)])


def test_one_short_row_is_still_malformed(write):
    assert opened(write("in.csv", "id,n,note\n1,5,a\n2,6,b\n3,7\n"))[0].extras == (MALFORMED,)


def test_a_point_among_whole_counts_between_semicolons_is_not_a_decimal_mark(write):
    assert typed_rows(write("in.csv", "k;n\na;5\nb;2.003\n")) == [("a", "5"), ("b", "2.003")]
    assert typed_rows(write("in.csv", "k;n\n1,5;5\n2,5;2.003\n")) == [(1.5, 5), (2.5, 2003)]


@pytest.mark.parametrize(
    ("content", "contract", "setting", "answer"),
    [
        (b"a,b\n1,caf\xe9\n", "", "encoding", "cp1252"),
        ("a,b\n1,x\n".encode("utf-16"), "", "encoding", "utf-16"),
        (b"1,Ann\n2,Bo\n", "", "header_row", 0),
        (b"a,b\n03/04/2025,x\n", "columns: {a: {type: date}}", "day_first", True),
        (b"a;b\n1.250;x\n", "columns: {a: {min: 0}}", "decimal", ","),
    ],
)
def test_a_refusal_offers_the_setting_that_settles_it(tmp_path, content, contract, setting, answer):
    (path := tmp_path / "in.csv").write_bytes(content)
    with pytest.raises(DoubtError) as refusal:
        typed_rows(path, contract)
    assert (refusal.value.doubt.setting, answer in dict(refusal.value.doubt.choices)) == (setting, True)
    assert typed_rows(path, f"{contract}\nread: {{{setting}: {answer!r}}}")


def test_the_header_that_was_taken_can_be_changed(write):
    (doubt,) = opened(write("in.csv", "Sales\n\na,b\n1,2\n"))[0].doubts
    assert (doubt.setting, doubt.assumed, list(dict(doubt.choices))) == ("header_row", 3, [1, 3, 4, 0])


def test_a_gzip_of_blank_lines_is_refused(tmp_path):
    (path := tmp_path / "in.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n") + gzip.compress(b"\n" * 10**7) * 300)
    with pytest.raises(SourceError, match="blank lines"):
        opened(path)


def test_rows_that_are_no_data_are_discarded_with_their_reason_and_never_checked(write, tmp_path):
    path = write("in.csv", "shop,n\n,(kg)\nAyr,1\nEly,2\nEly,4\nTotal,7\nNote: a, b, c\n")
    workspace, contract = (
        Workspace(tmp_path / "workspace"),
        parse_contract("columns: {n: {max: 5}, shop: {unique: true}}"),
    )
    assert [(one.rule, one.rows) for one in workspace.check(path, contract).failures] == [("unique", [4])]
    workspace.scan(path, dataset="d", contract=contract)
    assert [len(workspace.rows("d", layer)) for layer in ("bronze", "gold", "quarantine")] == [6, 2, 1]
    assert list(workspace.rows("d", "discarded").anomaly_reason) == [UNITS, TOTALS, NOTE]
