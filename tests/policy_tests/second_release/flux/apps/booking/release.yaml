apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: booking
spec:
  interval: 15m
  chart:
    spec:
      chart: charts/service
      reconcileStrategy: Revision
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  values:
    pods: ${BOOKING_PODS}
    connections: 12
