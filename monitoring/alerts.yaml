groups:
  - name: ratelimit
    rules:
      - alert: RateLimitFailingOpen
        expr: sum by (job, rule) (rate(ratelimit_decisions_total{outcome="failed-open"}[2m])) > 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Rule {{ $labels.rule }} of {{ $labels.job }} admits requests without counting them.

      # Also fires under overload, when the store is up but cannot answer everyone in time.
      - alert: RateLimitCountingLocally
        expr: sum by (job, rule) (rate(ratelimit_fallbacks_total[2m])) > 0
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: Rule {{ $labels.rule }} of {{ $labels.job }} gives each instance a quota of its own.

      - alert: RateLimitStoreDown
        expr: ratelimit_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} cannot use its rate limit store."

      # The floor of one a second keeps a quiet rule's few refusals from alerting.
      - alert: RateLimitRefusalSurge
        expr: |
          sum by (job, rule) (rate(ratelimit_decisions_total{outcome="denied"}[5m]))
            / sum by (job, rule) (rate(ratelimit_decisions_total[5m])) > 0.25
          and
          sum by (job, rule) (rate(ratelimit_decisions_total{outcome="denied"}[5m])) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Rule {{ $labels.rule }} of {{ $labels.job }} refuses {{ $value | humanizePercentage }} of its requests.
