package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.Daemons;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.ScanOptions;

/**
 * Which shard of a Cluster holds a key. The driver does the routing; this only keeps each shard's
 * requests in a lane of their own, so that a lost shard holds up no other.
 */
final class Shards implements AutoCloseable {

  /** The only shard of a single Redis, and of a Cluster that has not answered yet. */
  private static final String ONLY = "";

  private static final long FOLLOW_MICROS = 1_000_000;

  private final Driver.@Nullable Topology cluster;
  private final @Nullable ExecutorService follower;

  Shards(Driver.@Nullable Topology cluster) {
    this.cluster = cluster;
    follower =
        cluster == null ? null : Daemons.repeat("shards", FOLLOW_MICROS, () -> follow(cluster));
  }

  String of(String clientKey) {
    String owner =
        cluster == null
            ? null
            : cluster.ownerOf(ClusterSlotHashUtil.calculateSlot(KeyNames.hashTagOf(clientKey)));
    return owner != null ? owner : ONLY;
  }

  /** Asks the Cluster, if it is one. Blocks. */
  void reload() {
    if (cluster != null) {
      cluster.refresh();
    }
  }

  /** Keeps up with a resharding. */
  private static void follow(Driver.Topology cluster) {
    try {
      if (cluster.mayBeStale()) {
        cluster.refresh();
      }
    } catch (RuntimeException unreachable) {
      // The requests that meet an outage report it.
    }
  }

  /** Deletes the matching keys on every shard. Blocks. */
  static void deleteAll(RedisConnectionFactory factory, String pattern) {
    var scan = ScanOptions.scanOptions().match(pattern).count(1000).build();
    try (RedisConnection connection = factory.getConnection()) {
      if (connection instanceof RedisClusterConnection cluster) {
        for (RedisClusterNode node : cluster.clusterGetNodes()) {
          if (node.isMaster() && node.getSlotRange().getSlotsArray().length > 0) {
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

  @Override
  public void close() {
    if (follower != null) {
      follower.shutdownNow();
    }
  }
}
