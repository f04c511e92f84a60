# The Redis of the sample's "redis" profile.
services:
  redis:
    image: redis:7
    ports:
      - "127.0.0.1:6379:6379"
