apiVersion: v2
name: shop
version: 0.1.0
dependencies:
  - {name: mail, version: 2.6.x}
