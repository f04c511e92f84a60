package dev.ratelimit.internal.store.redis.connection;

import dev.ratelimit.internal.PrivateMembers;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.Assert;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;

/**
 * Dials with the settings of the application's Jedis client. That client cannot serve itself: its
 * pool may be used up, and in a Cluster it repeats a call whose reply was lost.
 */
final class JedisDialer implements Dialer {

  private final JedisConnectionFactory factory;
  private final JedisClientConfig applications;
  private final JedisClientConfig forServers;
  private final JedisClientConfig forSeeds;
  private final Layout layout;
  private final Set<JedisNode> nodes = ConcurrentHashMap.newKeySet();

  JedisDialer(RedisConnectionFactory running, Duration timeout) {
    factory = (JedisConnectionFactory) running;
    Assert.state(factory.isRunning(), "The JedisConnectionFactory is not running");
    applications = PrivateMembers.read(factory, "clientConfig");
    forServers = withTimeout(applications, timeout);
    layout = layoutOf(factory);
    RedisSentinelConfiguration sentinels = factory.getSentinelConfiguration();
    forSeeds =
        sentinels == null
            ? forServers
            : withTimeout(
                PrivateMembers.call(factory, "createSentinelClientConfig", sentinels), timeout);
  }

  private static JedisClientConfig withTimeout(JedisClientConfig settings, Duration timeout) {
    return DefaultJedisClientConfig.builder()
        .from(settings)
        .timeoutMillis(Math.toIntExact(timeout.toMillis()))
        .build();
  }

  private static Layout layoutOf(JedisConnectionFactory factory) {
    RedisClusterConfiguration cluster = factory.getClusterConfiguration();
    RedisSentinelConfiguration sentinels = factory.getSentinelConfiguration();
    if (cluster != null) {
      return new Layout(Layout.Kind.CLUSTER, addressesOf(cluster.getClusterNodes()));
    }
    if (sentinels != null) {
      String name = Objects.requireNonNull(Objects.requireNonNull(sentinels.getMaster()).getName());
      return new Layout(Layout.Kind.SENTINEL, addressesOf(sentinels.getSentinels()), name);
    }
    return new Layout(
        Layout.Kind.SINGLE, List.of(new Address(factory.getHostName(), factory.getPort())));
  }

  private static List<Address> addressesOf(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(
            node ->
                new Address(
                    Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort())))
        .toList();
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public Node dial(Address address) {
    return dial(address, forServers);
  }

  @Override
  public Node dialSeed(Address address) {
    return dial(address, forSeeds);
  }

  private Node dial(Address address, JedisClientConfig settings) {
    var node = new JedisNode(address, settings, nodes::remove);
    nodes.add(node);
    return node;
  }

  @Override
  public boolean isFor(RedisConnectionFactory other) {
    return other == factory
        && PrivateMembers.readOrNull(factory, "clientConfig") == applications
        && layoutOf(factory).equals(layout);
  }

  @Override
  public CompletableFuture<?> heartbeat() {
    return CompletableFuture.allOf(
        nodes.stream().map(JedisNode::heartbeat).toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public void close() {
    nodes.forEach(JedisNode::close);
  }
}
