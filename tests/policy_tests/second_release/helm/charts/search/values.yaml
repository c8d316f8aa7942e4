replicas: 1
image:
  repository: registry.example.com/search
  tag: 3.1.0
memory: 512Mi
cacheEntries: 5000
debug: false  # lets a profiler attach
