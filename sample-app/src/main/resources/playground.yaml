# Every run of the page is a new key. The leaky bucket holds fewer requests than the limit, so keep
# that at five or less: a browser opens only six connections to a host.
playground: &quota { limit: 5, window: 3s, key: "param:run" }

ratelimit.rules:
  try-sliding-window: { <<: *quota, algorithm: sliding-window, paths: /playground/sliding-window }
  try-sliding-window-log: { <<: *quota, algorithm: sliding-window-log, paths: /playground/sliding-window-log }
  try-sliding-window-counter: { <<: *quota, algorithm: sliding-window-counter, paths: /playground/sliding-window-counter }
  try-fixed-window: { <<: *quota, algorithm: fixed-window, paths: /playground/fixed-window }
  try-token-bucket: { <<: *quota, algorithm: token-bucket, paths: /playground/token-bucket }
  try-leaky-bucket: { <<: *quota, algorithm: leaky-bucket, paths: /playground/leaky-bucket }
  try-anchored-window: { <<: *quota, algorithm: anchored-window, paths: /playground/anchored-window }

  # A burst to every algorithm at once needs a wider limit by address.
  flood.exclude-paths: /playground/*
  playground-flood: { paths: /playground/*, limit: 500, window: 1s }
