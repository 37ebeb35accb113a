dataset: accounts (generated)
owner: payments@example.com
load: snapshot
key: [account_id]
columns:
  account_type: {required: true, allowed: [youth, personal, business, corporate]}
