from playwright.sync_api import expect

from tests.support.browser import visit


def test_the_overview_lists_a_dataset(served, page, write):
    served.scan(write("orders.csv", "id,amount\n1,5\n"))
    visit(page, served.url)
    expect(page.get_by_text("orders", exact=True).first).to_be_visible()
