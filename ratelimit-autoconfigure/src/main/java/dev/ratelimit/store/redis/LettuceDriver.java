package dev.ratelimit.store.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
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
    ClientOptions.Builder changed =
        original.isClusterAware() ? clusterOptions(options) : options.mutate();
    return ours.clientOptions(
            changed
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.DEFAULT)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(options.getSocketOptions().mutate().connectTimeout(patience).build())
                .build())
        .build();
  }

  @SuppressWarnings("deprecation") // adaptive refresh is on by default only since Lettuce 7
  private static ClientOptions.Builder clusterOptions(ClientOptions options) {
    return ClusterClientOptions.builder(options)
        .validateClusterNodeMembership(false)
        .topologyRefreshOptions(
            ClusterTopologyRefreshOptions.builder()
                .enableAllAdaptiveRefreshTriggers()
                .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(1))
                .build());
  }

  @Override
  public RedisConnectionFactory factory() {
    return factory;
  }

  @Override
  public boolean isCluster() {
    return factory.isClusterAware();
  }

  @Override
  public void refreshTopology() {
    ((RedisClusterClient) factory.getRequiredNativeClient()).refreshPartitions();
  }

  @Override
  public Connection connect() {
    var connection = (LettuceConnection) factory.getConnection();
    RedisClusterAsyncCommands<byte[], byte[]> commands = connection.getNativeConnection();
    return new Connection() {
      @Override
      public CompletableFuture<byte[]> run(
          Script script, boolean whole, byte[][] keys, byte[] argument) {
        RedisFuture<byte[]> reply =
            whole
                ? commands.eval(script.source(), ScriptOutputType.VALUE, keys, argument)
                : commands.evalsha(script.sha1(), ScriptOutputType.VALUE, keys, argument);
        return reply.toCompletableFuture();
      }

      @Override
      public boolean wasNotSent(Throwable failure) {
        return Link.says(failure, "Commands are rejected");
      }

      @Override
      public void close() {
        connection.close();
      }
    };
  }

  @Override
  public void close() {
    factory.destroy();
  }
}
