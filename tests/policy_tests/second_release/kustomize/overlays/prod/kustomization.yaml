namespace: orders
resources:
  - ../../base
images:
  - name: registry.example.com/orders
    newTag: 2.4.1
patches:
  - path: size.yaml
