# promtool test rules monitoring/alerts-test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: failing open alerts while it lasts, and a blip does not
    interval: 1m
    input_series:
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="api", outcome="failed-open"}
        values: 0+60x6 360x10
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="blip", outcome="failed-open"}
        values: 0 0 0 5x13
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="login", outcome="failed-closed"}
        values: 0+60x16
    alert_rule_test:
      - { alertname: RateLimitFailingOpen, eval_time: 3m }
      - alertname: RateLimitFailingOpen
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: shop, rule: api, severity: critical }
            exp_annotations: { summary: Rule api of shop admits requests without counting them. }
      - { alertname: RateLimitFailingOpen, eval_time: 10m }

  - name: counting locally alerts while it lasts, though the store is up, and a blip does not
    interval: 1m
    input_series:
      - series: ratelimit_fallbacks_total{job="shop", instance="a", rule="api"}
        values: 0+60x6 360x10
      - series: ratelimit_fallbacks_total{job="shop", instance="a", rule="blip"}
        values: 0 0 0 5x13
      - series: ratelimit_store_up{job="shop", instance="a"}
        values: 1x16
    alert_rule_test:
      - { alertname: RateLimitCountingLocally, eval_time: 3m }
      - alertname: RateLimitCountingLocally
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: shop, rule: api, severity: warning }
            exp_annotations: { summary: Rule api of shop gives each instance a quota of its own. }
      - { alertname: RateLimitCountingLocally, eval_time: 10m }

  - name: a store that stays down alerts for that instance
    interval: 1m
    input_series:
      - series: ratelimit_store_up{job="shop", instance="a"}
        values: 1 0 0 0 1
      - series: ratelimit_store_up{job="shop", instance="b"}
        values: 1 1 0 1 1
    alert_rule_test:
      - { alertname: RateLimitStoreDown, eval_time: 1m }
      - alertname: RateLimitStoreDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { job: shop, instance: a, severity: critical }
            exp_annotations: { summary: a of shop cannot use its rate limit store. }
      - { alertname: RateLimitStoreDown, eval_time: 4m }

  - name: a surge is both a large share and more than a trickle
    interval: 1m
    input_series:
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="surge", outcome="allowed"}
        values: 0+600x12
      - series: ratelimit_decisions_total{job="shop", instance="b", rule="surge", outcome="denied"}
        values: 0+600x12
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="busy", outcome="allowed"}
        values: 0+6000x12
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="busy", outcome="denied"}
        values: 0+600x12
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="quiet", outcome="denied"}
        values: 0+30x12
      - series: ratelimit_decisions_total{job="shop", instance="a", rule="trial", outcome="shadow-denied"}
        values: 0+600x12
    alert_rule_test:
      - { alertname: RateLimitRefusalSurge, eval_time: 5m }
      - alertname: RateLimitRefusalSurge
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: shop, rule: surge, severity: warning }
            exp_annotations: { summary: Rule surge of shop refuses 50% of its requests. }
