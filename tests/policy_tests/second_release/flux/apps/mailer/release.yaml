apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: vendor
spec:
  interval: 1h
  url: https://charts.example.com
---
# The policy has no `remote`, so this chart is a blind spot.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: mailer
spec:
  interval: 15m
  chart:
    spec:
      chart: mailer
      version: 5.2.0
      sourceRef:
        kind: HelmRepository
        name: vendor
