package dev.ratelimit.internal.store.redis.connection;

import java.util.List;

/**
 * How the application's servers are arranged.
 *
 * @param seeds the servers that the application names
 * @param primaryName what the sentinels call the primary
 */
record Layout(Kind kind, List<Address> seeds, String primaryName) {

  enum Kind {
    /** One endpoint, whatever lies behind it. */
    SINGLE,
    /** One server, which may be a replica that leads to its primary. */
    PRIMARY_OR_REPLICA,
    /** A fixed list of a primary and its replicas. */
    LISTED_REPLICAS,
    SENTINEL,
    CLUSTER
  }

  Layout(Kind kind, List<Address> seeds) {
    this(kind, seeds, "");
  }
}
