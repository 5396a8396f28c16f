queues:
  fast: {express: true}
