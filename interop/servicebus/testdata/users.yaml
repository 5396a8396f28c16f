# For each SDK's test of shared access keys. A key has the characters that base64 has and URLs escape.
users:
  owner: {primary-key: owner+key/only+for/these+tests/0000000000000=, manage: "#"}
  shop: {primary-key: shop+key/only+for/these+tests/0000000000000=, send: [eu/orders, Prices]}
  billing: {secondary-key: billing+key/only+for/these+tests/0000000000000=, listen: [eu/orders, Prices/Subscriptions/audit]}
