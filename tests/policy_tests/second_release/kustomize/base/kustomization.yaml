resources:
  - orders.yaml
  - receipts.yaml
configMapGenerator:
  - name: orders-settings
    envs: [settings.env]
