dataset: transactions (generated)
owner: payments@example.com
load: append
key: [transaction_id]
calendar: US
expect_every: 1d
columns:
  transaction_id: {type: text}
  booked_at: {type: timestamp, required: true}
  account_id:
    required: true
    references: {dataset: accounts (generated), column: account_id}
  amount: {type: decimal, required: true, min: 0, why: Refunds have their own feed}
  currency: {required: true, standard: iso4217}
  channel: {allowed: [web, mobile, branch, atm]}
  receipt_email: {pattern: '[^@ ]+@[^@ ]+\.[a-z]+', sensitive: true}
