"""What cards show and offer where there is no plain fix, in one sitting."""

import pandas as pd
from playwright.sync_api import expect

from tests.pages.test_review import on_card
from tests.support.browser import press, sees, turn_to, visit

CONTRACT = {
    "key": ["id"],
    "columns": {
        "shop": {"allowed": ["north", "south"]},
        "dest": {"references": {"dataset": "airports", "column": "code"}},
        "email": {"pattern": r"\S+@\S+"},
        "unit": {"allowed": ["kg", "lb"]},
    },
}


def test_an_owner_has_a_remedy_for_each_card_and_is_told_what_moved(served, page):
    table = pd.DataFrame({"id": [*range(1, 40), 1], "shop": "north", "dest": "JFK", "email": "a@b.org", "unit": "kg"})
    table.loc[[3, 4], "shop"], table.loc[[6, 7, 8], "dest"], table.loc[4, "email"] = "kiosk", "SJU", "a at b.org"
    table.loc[[10, 11], "unit"] = ["KG", "Lb"]
    served.scan(pd.DataFrame({"code": ["JFK"]}), "airports")
    served.scan(table, "orders", CONTRACT)
    cards = {card.columns[0]: card.id for card in served.cards()}

    def open_card(column):
        turn_to(page, f"review?card={cards[column]}")
        on_card(page, cards[column])

    visit(page, f"{served.url}/review?card={cards['id']}")
    expect(page.locator(".records td:first-child")).to_have_text(["1 original", "40 repeat"])
    expect(page.get_by_role("button", name="Reject")).to_have_count(0)  # it could not work
    sees(page, "Gold is the checked rows")
    open_card("unit")
    expect(page.locator(".facts .changes ins")).to_have_text(["kg", "lb"])
    open_card("shop")
    press(page, "Add 1 value to the list")
    sees(page, f"1 row let through. 1 row stays held, on card {cards['email']}")
    open_card("email")
    assert "\\S" not in page.locator(".card").inner_text()
    press(page, "Empty the cell in 1 row")
    sees(page, "1 row fixed")
    open_card("dest")
    press(page, "The other table lacks it")
    sees(page, "3 rows let through")
    gold = served.rows("orders").set_index("id")
    assert (len(gold), gold.loc[5, "shop"], gold.loc[7, "dest"]) == (37, "kiosk", "SJU") and pd.isna(
        gold.loc[5, "email"]
    )
    assert served.contract("orders").columns["shop"].allowed == ("north", "south", "kiosk")
