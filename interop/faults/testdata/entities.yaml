# What the workloads of entities_test.go count on.
queues:
  orders:
  ledger: {exclusive-consumer: true, max-size: 8MiB}
  archive: {exclusive-consumer: true}
  tickets: {exclusive-consumer: true}
  leases: {lock-duration: 300ms}
  inbound: {forward-to: forwarded}
  forwarded:
  tasks:
  debits:
  credits:
  ticks: {express: true}
  unread-ticks: {express: true}
  ballast:
  probes:
topics:
  prices:
    subscriptions:
      east:
      west:
