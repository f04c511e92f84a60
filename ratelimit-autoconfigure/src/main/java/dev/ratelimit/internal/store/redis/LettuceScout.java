package dev.ratelimit.internal.store.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.Assert;

/**
 * Finds the primaries of a Sentinel or Cluster set-up, by asking all nodes at once and believing
 * the first answer. Lettuce's own discovery waits for a frozen node and logs a warning for each
 * absent one, which at four probes a second would delay recovery and flood the log.
 */
final class LettuceScout implements AutoCloseable {

  private final RedisClient client;
  private final LettuceClientConfiguration settings;
  private final RedisCredentialsProviderFactory credentials;

  LettuceScout(LettuceConnectionFactory factory) {
    client = RedisClient.create(factory.getRequiredNativeClient().getResources());
    client.setOptions(factory.getRequiredNativeClient().getOptions());
    settings = factory.getClientConfiguration();
    credentials =
        settings
            .getRedisCredentialsProviderFactory()
            .orElseGet(() -> new RedisCredentialsProviderFactory() {});
  }

  /** Connects to the primary that the sentinels name. Blocks. */
  StatefulRedisConnection<byte[], byte[]> connectToPrimary(RedisSentinelConfiguration servers) {
    String name = Objects.requireNonNull(Objects.requireNonNull(servers.getMaster()).getName());
    RedisCredentialsProvider ofSentinels = credentials.createSentinelCredentialsProvider(servers);
    List<String> address =
        firstAnswer(
            servers.getSentinels().stream().map(node -> uriOf(node, ofSentinels)),
            (uri, sentinel) -> primaryOf(name, sentinel));
    RedisURI primary =
        uriOf(
            new RedisNode(address.get(0), Integer.parseInt(address.get(1))),
            credentials.createCredentialsProvider(servers));
    primary.setDatabase(servers.getDatabase());
    return client.connect(ByteArrayCodec.INSTANCE, primary);
  }

  private static CompletionStage<List<String>> primaryOf(
      String name, RedisAsyncCommands<String, String> sentinel) {
    return sentinel
        .dispatch(
            CommandType.SENTINEL,
            new ValueListOutput<>(StringCodec.UTF8),
            new CommandArgs<>(StringCodec.UTF8).add("get-master-addr-by-name").add(name))
        .thenApply(
            address -> {
              Assert.state(address.size() == 2, "Sentinel knows no primary '" + name + "'");
              return address;
            });
  }

  /** Connects to one node of a Cluster. */
  CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connect(
      RedisClusterConfiguration servers, RedisNode node) {
    return client
        .connectAsync(
            ByteArrayCodec.INSTANCE, uriOf(node, credentials.createCredentialsProvider(servers)))
        .toCompletableFuture();
  }

  /** The Cluster's nodes, as told by a configured one or one of those known. Blocks. */
  List<RedisClusterNode> nodesOf(RedisClusterConfiguration servers, List<RedisNode> known) {
    RedisCredentialsProvider ofNodes = credentials.createCredentialsProvider(servers);
    return firstAnswer(
        Stream.concat(servers.getClusterNodes().stream(), known.stream())
            .map(node -> uriOf(node, ofNodes)),
        (uri, node) -> node.clusterNodes().thenApply(text -> nodesSeenFrom(uri, text)));
  }

  private static List<RedisClusterNode> nodesSeenFrom(RedisURI asked, String text) {
    List<RedisClusterNode> nodes = new ArrayList<>();
    for (RedisClusterNode node : ClusterPartitionParser.parse(text)) {
      // A node that has met no other does not know its own address.
      if (node.getUri() == null && node.is(RedisClusterNode.NodeFlag.MYSELF)) {
        node.setUri(asked);
      }
      if (node.getUri() != null) {
        nodes.add(node);
      }
    }
    Assert.state(
        nodes.stream().anyMatch(node -> !node.hasNoSlots()), "The Cluster has no slots assigned");
    return nodes;
  }

  private RedisURI uriOf(RedisNode node, @Nullable RedisCredentialsProvider authentication) {
    RedisURI uri =
        RedisURI.create(
            Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort()));
    if (authentication != null) {
      uri.setCredentialsProvider(authentication);
    }
    uri.setSsl(settings.isUseSsl());
    uri.setVerifyPeer(settings.getVerifyMode());
    uri.setStartTls(settings.isStartTls());
    uri.setTimeout(settings.getCommandTimeout());
    settings.getClientName().ifPresent(uri::setClientName);
    return uri;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private <T> T firstAnswer(
      Stream<RedisURI> nodes,
      BiFunction<RedisURI, RedisAsyncCommands<String, String>, CompletionStage<T>> question) {
    var first = new CompletableFuture<T>();
    CompletableFuture.allOf(
            nodes
                .distinct()
                .map(uri -> ask(uri, question).thenAccept(first::complete))
                .toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (all, failure) -> {
              if (failure != null) {
                first.completeExceptionally(failure);
              }
            });
    return first.join();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private <T> CompletableFuture<T> ask(
      RedisURI uri,
      BiFunction<RedisURI, RedisAsyncCommands<String, String>, CompletionStage<T>> question) {
    return client
        .connectAsync(StringCodec.UTF8, uri)
        .toCompletableFuture()
        .thenCompose(
            connection ->
                question
                    .apply(uri, connection.async())
                    .toCompletableFuture()
                    .orTimeout(uri.getTimeout().toNanos(), TimeUnit.NANOSECONDS)
                    .whenComplete((answer, failure) -> connection.closeAsync()));
  }

  @Override
  public void close() {
    client.shutdown();
  }
}
