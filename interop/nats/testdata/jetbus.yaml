topics:
  prices: {stream: true}
routes:
  orders: {from: {subject: "shop.*.ordered", queue-group: jetbus}, to: {queue: new orders}}
  shipments: {from: {queue: shipments}, to: {subject: depot.shipped}}
  quotes: {from: {queue: quotes}, to: {subject: svc.quote}}
