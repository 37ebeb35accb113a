dataset: stock (generated)
owner: merchandising@example.com
load: snapshot
key: [store, sku]
expect_every: 1d
columns:
  stock_date: {type: date, required: true}
  on_hand: {type: integer, min: 0, why: A shelf cannot hold fewer than none}
  unit_price: {type: decimal, greater_than: 0}
