ratelimit.rules:
  - { name: login_attempts, key: ip_address, limit: 5, window: 300, paths: /login }
  - { name: global_limit, key: global, limit: 1000000, window: 1, paths: "/**" }
