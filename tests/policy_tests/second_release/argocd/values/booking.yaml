connections: 12
