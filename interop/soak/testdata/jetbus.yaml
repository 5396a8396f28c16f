# Small budgets and short windows, so that all that fills up is full within the warm-up.
memory: 64MiB
max-disk: 256MiB
duplicate-window: 1m
max-deliveries: 3
service-bus-auto-create: true
log-level: warn

# A workload's entities are named WORKLOAD.resident and WORKLOAD.visitor.
patterns:
  dead-letters.*: {dead-letter-expired: true, redelivery-delay: 5ms}
  express.*: {express: true}
  duplicates.*: {detect-duplicates: true}
  sessions.*: {requires-session: true}

queues:
  # Nobody reads these two, so they are backlogs that expire at the old end.
  ignored: {default-ttl: 30s}
  ignored-express: {default-ttl: 5s, express: true}
  # Consumers take its messages and go, until those are dead.
  deserted: {default-ttl: 30s, forward-dead-letters-to: ignored}

topics:
  wildcards.resident:
    subscriptions:
      archive: {forward-to: ignored}

routes:
  to-stream: {from: {queue: to-stream}, to: {stream: PIPE}}
  from-stream: {from: {stream: PIPE}, to: {queue: from-stream}}
  from-queue: {from: {queue: from-stream}, to: {subject: piped}}
