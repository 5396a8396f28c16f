# For SecurityTest. Each password is "secret".
users:
  shop: {password: $2a$10$0DtLXAbQwkYBWieUNwd5.uFe8l7ZcFWGXxboS3ftyQXfMe4DDyAnK, send: [orders, prices], listen: news}
  billing: {password: $2a$10$0DtLXAbQwkYBWieUNwd5.uFe8l7ZcFWGXxboS3ftyQXfMe4DDyAnK, listen: [orders, prices]}
  till: {certificate: CN=till, send: orders}
