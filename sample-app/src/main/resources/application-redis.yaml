ratelimit.store: redis
