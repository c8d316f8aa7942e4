apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: booking
  namespace: flux-system
spec:
  interval: 15m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./apps/booking
  prune: true
  targetNamespace: tickets
  components:
    - ../../components/receipts
  postBuild:
    substituteFrom:
      - kind: ConfigMap
        name: sizes
