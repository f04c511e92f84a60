package dev.ratelimit.internal.store.redis;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/**
 * Jedis, on a copy of the application's factory. With a pool of its own the limiter neither takes
 * the application's connections nor waits for them, and can still give leases back at shutdown,
 * when Spring has stopped the original.
 */
final class JedisDriver extends BlockingDriver implements Driver.Topology {

  private final JedisConnectionFactory copy;
  private volatile @Nullable String[] owners = new String[ClusterSlotHashUtil.SLOT_COUNT];

  JedisDriver(RedisConnectionFactory applications) {
    this(copyOf((JedisConnectionFactory) applications));
  }

  private JedisDriver(JedisConnectionFactory copy) {
    super(copy);
    this.copy = copy;
    copy.afterPropertiesSet();
  }

  private static JedisConnectionFactory copyOf(JedisConnectionFactory original) {
    JedisClientConfiguration client = original.getClientConfiguration();
    RedisClusterConfiguration cluster = original.getClusterConfiguration();
    RedisSentinelConfiguration sentinels = original.getSentinelConfiguration();
    if (cluster != null) {
      return new JedisConnectionFactory(cluster, client);
    }
    return sentinels != null
        ? new JedisConnectionFactory(sentinels, client)
        : new JedisConnectionFactory(
            Objects.requireNonNull(original.getStandaloneConfiguration()), client);
  }

  @Override
  public @Nullable Topology topology() {
    return copy.isRedisClusterAware() ? this : null;
  }

  @Override
  public @Nullable String ownerOf(int slot) {
    return owners[slot];
  }

  @Override
  public void refresh() {
    @Nullable String[] found = new String[ClusterSlotHashUtil.SLOT_COUNT];
    try (RedisClusterConnection connection = copy.getClusterConnection()) {
      for (RedisClusterNode node : connection.clusterGetNodes()) {
        for (int slot : node.getSlotRange().getSlotsArray()) {
          found[slot] = node.getId();
        }
      }
    }
    owners = found;
  }

  /** Jedis follows redirections without telling. */
  @Override
  public boolean mayBeStale() {
    return true;
  }

  @Override
  public void close() {
    copy.destroy();
  }
}
