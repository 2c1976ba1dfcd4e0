# Prometheus alert rules for the metrics at the API's /metrics.
groups:
  - name: ripplerank
    rules:
      - alert: RipplerankStoreDown
        expr: ripplerank_store_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The API cannot reach the store and is serving its last snapshots"}
      - alert: RipplerankBoardParked
        expr: ripplerank_parked == 1
        labels: {severity: page}
        annotations: {summary: "Board {{ $labels.board }} is parked; /v1/status gives the way out"}
      - alert: RipplerankScorerSilent
        expr: ripplerank_commit_age_seconds > 60 and ripplerank_parked == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "No scorer is committing board {{ $labels.board }}"}
      - alert: RipplerankFallingBehind
        expr: ripplerank_lag_messages > 100000 and deriv(ripplerank_lag_messages[5m]) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Board {{ $labels.board }} is behind and not catching up"}
      - alert: RipplerankSlowSnapshots
        expr: ripplerank_snapshot_delay_seconds > 15 and ripplerank_catching_up == 0 and rate(ripplerank_events_total[1m]) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Events take over 15 s to show on board {{ $labels.board }}"}
      - alert: RipplerankIncomplete
        expr: ripplerank_incomplete == 1
        labels: {severity: ticket}
        annotations: {summary: "Board {{ $labels.board }} lacks events that Kafka no longer holds"}
      - alert: RipplerankManyRefused
        expr: rate(ripplerank_refused_total[10m]) > 0.01 * rate(ripplerank_events_total[10m])
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Over 1% of events are refused; see `ripplerank dead-letters list`"}
