ratelimit.store: jdbc
