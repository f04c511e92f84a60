package dev.ratelimit.internal.store.redis.connection;

/** Where a server listens. For a Unix socket the host is its path. */
public record Address(String host, int port) {

  /** The address that this server has named. A Cluster leaves the host out to mean the same one. */
  Address redirectedTo(String namedHost, int namedPort) {
    return new Address(namedHost.isEmpty() ? host : namedHost, namedPort);
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
