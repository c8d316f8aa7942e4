replicas: 3
memory: 2Gi
cacheEntries: 20000
