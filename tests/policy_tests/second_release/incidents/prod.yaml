roles:
  # Incident 1: requests wait for a connection, since the pool is too small.
  web: {replicas: 4, poolSize: 3, maxOverflow: 2}
  jobs: {replicas: 2, poolSize: 5, maxOverflow: 5}

# Incident 2: maintenance runs during the sale that opens at each full hour. All in seconds.
maintenance: {enabled: true, period: 3600, offset: 0, duration: 300}

postgres:
  maxConnections: 120
  # Incident 3: Postgres reads this as 200 ms, and cancels the checkout's queries.
  statementTimeout: "200"
