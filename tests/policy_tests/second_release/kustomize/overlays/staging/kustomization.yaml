namespace: orders-staging
resources:
  - ../../base
images:
  - name: registry.example.com/orders
    newTag: 2.5.0
