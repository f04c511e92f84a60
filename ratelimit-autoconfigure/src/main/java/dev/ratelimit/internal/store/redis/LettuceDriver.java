package dev.ratelimit.internal.store.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Lettuce's asynchronous commands, on a copy of the application's factory. The copy has the same
 * servers, credentials, TLS and threads, but short timeouts and no automatic reconnection, which
 * would replay charges. The application's own connection is never touched.
 */
final class LettuceDriver implements Driver {

  private final LettuceConnectionFactory factory;
  private final LettuceScout scout;
  private final EventLoopGroupProvider loopProvider;
  private final EventLoopGroup loops;
  private final @Nullable LettuceCluster cluster;

  LettuceDriver(RedisConnectionFactory applications, Duration patience) {
    var original = (LettuceConnectionFactory) applications;
    // No getter covers every topology: a static primary with replicas would read as localhost.
    var servers =
        (RedisConfiguration) new DirectFieldAccessor(original).getPropertyValue("configuration");
    factory =
        new LettuceConnectionFactory(
            servers != null ? servers : original.getStandaloneConfiguration(),
            clientSettings(original, patience));
    factory.setShareNativeConnection(false);
    factory.start();
    loopProvider = factory.getRequiredNativeClient().getResources().eventLoopGroupProvider();
    loops = loopProvider.allocate(Transports.eventLoopGroupClass());
    scout = new LettuceScout(factory);
    RedisClusterConfiguration nodes = factory.getClusterConfiguration();
    cluster = nodes != null ? new LettuceCluster(scout, nodes) : null;
  }

  private static LettuceClientConfiguration clientSettings(
      LettuceConnectionFactory original, Duration patience) {
    LettuceClientConfiguration theirs = original.getClientConfiguration();
    var ours = LettuceClientConfiguration.builder().commandTimeout(patience);
    if (theirs.isUseSsl()) {
      var ssl = ours.useSsl().verifyPeer(theirs.getVerifyMode());
      if (theirs.isStartTls()) {
        ssl.startTls();
      }
    }
    theirs.getClientResources().ifPresent(ours::clientResources);
    theirs.getClientName().ifPresent(ours::clientName);
    theirs.getRedisCredentialsProviderFactory().ifPresent(ours::redisCredentialsProviderFactory);
    ClientOptions options = theirs.getClientOptions().orElseGet(ClientOptions::create);

    return ours.clientOptions(
            options
                .mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.DEFAULT)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(options.getSocketOptions().mutate().connectTimeout(patience).build())
                .build())
        .build();
  }

  @Override
  public CompletableFuture<?> heartbeat() {
    List<CompletableFuture<?>> turns = new ArrayList<>();
    loops.forEach(loop -> turns.add(CompletableFuture.runAsync(() -> {}, loop)));
    return CompletableFuture.allOf(turns.toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public @Nullable Topology topology() {
    return cluster;
  }

  @Override
  public Connection connect() {
    if (cluster != null) {
      return cluster.connect();
    }
    RedisSentinelConfiguration sentinels = factory.getSentinelConfiguration();
    if (sentinels != null) {
      var primary = scout.connectToPrimary(sentinels);
      return new LettuceNode(primary.async(), primary::close);
    }
    var connection = (LettuceConnection) factory.getConnection();
    return new LettuceNode(connection.getNativeConnection(), connection::close);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void close() {
    // Only counts this user out: the threads end with their last client.
    loopProvider.release(loops, 0, 2, TimeUnit.SECONDS);
    scout.close();
    factory.destroy();
  }
}
