ratelimit:
  trusted-proxies: 127.0.0.1
  exempt: 192.0.2.0/24
  rules:
    roles:
      paths: /filter/roles
      key: user-id
      limit: 2
      window: 1m
      tier-by: role
      tiers: { pro: { limit: 5 }, staff: { limit: unlimited } }
    gateway:
      paths: /filter/gateway
      algorithm: token-bucket
      limit: 2
      window: 1m
      tier-by: header:X-Plan
      tiers: { pro: { limit: 60, burst: 5 } }
    plans:
      paths: /filter/plans
      key: client-id
      limit: 2
      window: 1m
      tier-by: bean:plan
      tiers: { pro: { limit: 5 } }
    cost:
      paths: /filter/cost
      limit: 5
      window: 1m
      cost: "T(Integer).parseInt(#request.getParameter('rows'))"
    when:
      paths: /filter/when
      limit: 2
      window: 1m
      when: "#request.getParameter('kind').equals('dear')"
    secret:
      paths: /filter/secret
      key: client-id
      limit: 2
      window: 1m
      cost: "T(Integer).parseInt(#request.getParameter('rows'))"
      count: failures
      block-for: 15m
    login:
      paths: [/login, /me, /own/**]
      limit: 3
      window: 1m
      count: failures
      block-for: 15m
    failures: { paths: /filter/failures/**, limit: 2, window: 1m, count: failures, block-for: 15m }
    successes: { paths: /filter/successes, limit: 2, window: 1m, count: successes }
    block: { paths: /filter/block, limit: 2, window: 1m, block-for: 15m }
    trial: { paths: /filter/trial, limit: 1, window: 1h, mode: shadow, block-for: 1d }
    real: { paths: /filter/trial, limit: 5, window: 1m }
    shared: { paths: /shared/**, limit: 10, window: 1m }
    nearby: { paths: /filter/mixed, key: client-id, limit: 2, window: 1m, store: memory }
    everyone: { paths: /filter/mixed, key: global, limit: 3, window: 1m }
    pair: { paths: /filter/pair, key: ["param:tenant", ip-address], limit: 2, window: 1m }
    sliding-window-log:
      { paths: /filter/sliding-window-log, algorithm: sliding-window-log,
        limit: 2, window: 1m, count: failures, block-for: 15m }
    sliding-window-counter:
      { paths: /filter/sliding-window-counter, algorithm: sliding-window-counter,
        limit: 2, window: 1m, count: failures, block-for: 15m }
    fixed-window:
      { paths: /filter/fixed-window, algorithm: fixed-window,
        limit: 2, window: 1m, count: failures, block-for: 15m }
    token-bucket:
      { paths: /filter/token-bucket, algorithm: token-bucket,
        limit: 2, window: 1m, count: failures, block-for: 15m }
