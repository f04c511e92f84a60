package dev.ratelimit.store.redis;

import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.core.ScanOptions;

/**
 * Which shard of a Cluster holds a key. The client does the routing; this only keeps each shard's
 * requests in a lane of their own, so that a lost shard holds up no other.
 */
final class Shards {

  /** The only shard of a single Redis, and of a Cluster that has not answered yet. */
  private static final String ONLY = "";

  private final Driver driver;
  private volatile @Nullable String[] owners = new String[0];

  Shards(Driver driver) {
    this.driver = driver;
  }

  String of(Request request) {
    @Nullable String[] known = owners;
    String owner =
        known.length == 0 ? null : known[ClusterSlotHashUtil.calculateSlot(request.keyNames[0])];
    return owner != null ? owner : ONLY;
  }

  /** Asks the Cluster, if it is one. Blocks. */
  void reload() {
    if (!driver.isCluster()) {
      return;
    }
    driver.refreshTopology();
    @Nullable String[] found = new String[ClusterSlotHashUtil.SLOT_COUNT];
    try (RedisClusterConnection connection = driver.factory().getClusterConnection()) {
      for (RedisClusterNode node : connection.clusterGetNodes()) {
        for (int slot : node.getSlotRange().getSlotsArray()) {
          found[slot] = node.getId();
        }
      }
    }
    owners = found;
  }

  /** Deletes the matching keys on every shard. Blocks. */
  void deleteAll(String pattern) {
    var scan = ScanOptions.scanOptions().match(pattern).count(1000).build();
    try (RedisConnection connection = driver.factory().getConnection()) {
      if (connection instanceof RedisClusterConnection cluster) {
        for (RedisClusterNode node : cluster.clusterGetNodes()) {
          if (node.isMaster()) {
            cluster.scan(node, scan).forEachRemaining(key -> cluster.keyCommands().del(key));
          }
        }
      } else {
        connection
            .keyCommands()
            .scan(scan)
            .forEachRemaining(key -> connection.keyCommands().del(key));
      }
    }
  }
}
