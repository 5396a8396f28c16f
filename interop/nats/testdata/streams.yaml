# The small queue keeps the first route at work for as long as the second is.
queues:
  between: {max-size: 2MiB, max-deliveries: 1}
routes:
  in: {from: {stream: IN}, to: {queue: between}}
  out: {from: {queue: between}, to: {stream: OUT}}
