package dev.ratelimit.internal.store.redis.connection;

import dev.ratelimit.internal.PrivateMembers;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Dials with the URIs and options of the application's Lettuce client. That client cannot serve
 * itself: it replays charges when it reconnects, waits a minute for a frozen node, and logs every
 * attempt.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class LettuceDialer implements Dialer {

  private static final Duration TOKEN_TIMEOUT = Duration.ofSeconds(30);
  private static final int MAX_LOOPS = 4;

  private final LettuceConnectionFactory factory;
  private final AbstractRedisClient applications;
  private final Duration timeout;
  private final RedisURI serverUri;
  private final Map<Address, RedisURI> seeds = new LinkedHashMap<>();
  private final Layout layout;
  private final ClientResources resources;
  private final RedisClient client;
  private final EventLoopGroup loops;
  private final Set<LettuceNode> nodes = ConcurrentHashMap.newKeySet();

  LettuceDialer(RedisConnectionFactory running, Duration timeout) {
    this.timeout = timeout;
    factory = (LettuceConnectionFactory) running;
    applications = factory.getRequiredNativeClient();
    Layout.Kind kind = kindOfLayout();
    List<RedisURI> uris = urisOf(kind);
    serverUri = uris.get(0);
    for (RedisURI uri : kind == Layout.Kind.SENTINEL ? serverUri.getSentinels() : uris) {
      seeds.put(
          new Address(Objects.requireNonNullElse(uri.getSocket(), uri.getHost()), uri.getPort()),
          uri);
    }
    layout =
        new Layout(
            kind,
            List.copyOf(seeds.keySet()),
            Objects.requireNonNullElse(serverUri.getSentinelMasterId(), ""));

    resources =
        factory
            .getClientConfiguration()
            .getClientResources()
            .map(LettuceDialer::like)
            .orElseGet(ClientResources::builder)
            .ioThreadPoolSize(Math.min(MAX_LOOPS, DefaultClientResources.DEFAULT_IO_THREADS))
            .build();
    client = RedisClient.create(resources);
    ClientOptions options = applications.getOptions();
    client.setOptions(
        options
            .mutate()
            .autoReconnect(false)
            .disconnectedBehavior(ClientOptions.DisconnectedBehavior.DEFAULT)
            .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
            .socketOptions(options.getSocketOptions().mutate().connectTimeout(timeout).build())
            .build());
    loops = resources.eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
  }

  /**
   * All but the event loops, on which the application may wait for a decision. What is named again
   * here counts as borrowed, so that Lettuce leaves it running at shutdown.
   */
  private static ClientResources.Builder like(ClientResources applications) {
    return applications
        .mutate()
        .timer(applications.timer())
        .eventExecutorGroup(applications.eventExecutorGroup())
        .commandLatencyRecorder(applications.commandLatencyRecorder())
        .commandLatencyPublisherOptions(DefaultEventPublisherOptions.disabled());
  }

  private Layout.Kind kindOfLayout() {
    if (applications instanceof RedisClusterClient) {
      return Layout.Kind.CLUSTER;
    }
    if (PrivateMembers.readOrNull(factory, "configuration")
        instanceof RedisStaticMasterReplicaConfiguration) {
      return Layout.Kind.LISTED_REPLICAS;
    }
    if (factory.isRedisSentinelAware()) {
      return Layout.Kind.SENTINEL;
    }
    return factory.getClientConfiguration().getReadFrom().isPresent()
        ? Layout.Kind.PRIMARY_OR_REPLICA
        : Layout.Kind.SINGLE;
  }

  private List<RedisURI> urisOf(Layout.Kind kind) {
    List<RedisURI> uris = new ArrayList<>();
    switch (kind) {
      case CLUSTER ->
          PrivateMembers.<Iterable<RedisURI>>read(applications, "initialUris").forEach(uris::add);
      case LISTED_REPLICAS ->
          PrivateMembers.<RedisStaticMasterReplicaConfiguration>read(factory, "configuration")
              .getNodes()
              .forEach(node -> uris.add(uriOf(node.getHostName(), node.getPort())));
      default -> uris.add(PrivateMembers.read(applications, "redisURI"));
    }
    return uris;
  }

  /** For a fixed list the client holds no URI, so the factory is asked to make them. */
  private RedisURI uriOf(String host, int port) {
    return PrivateMembers.call(factory, "createRedisURIAndApplySettings", host, port);
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public Node dial(Address address) {
    return dial(address, serverUri);
  }

  @Override
  public Node dialSeed(Address address) {
    return dial(address, seeds.getOrDefault(address, serverUri));
  }

  private Node dial(Address address, RedisURI like) {
    RedisURI uri =
        address.host().equals(like.getSocket())
            ? RedisURI.Builder.socket(address.host()).build()
            : RedisURI.create(address.host(), address.port());
    uri.applySsl(like);
    uri.setCredentialsProvider(ready(like.getCredentialsProvider()));
    uri.setDatabase(like.getDatabase());
    uri.setClientName(like.getClientName());
    uri.setTimeout(timeout);
    var connection = client.connect(ByteArrayCodec.INSTANCE, uri);
    var node = new LettuceNode(connection);
    nodes.add(node);
    node.closed().thenRun(() -> nodes.remove(node));
    return node;
  }

  /**
   * Fetches a token first, which may take longer than a server is given to answer. With any but
   * static credentials Lettuce moves its handshake off the event loop, and may then hand out a
   * connection before it is usable.
   */
  private static RedisCredentialsProvider ready(RedisCredentialsProvider provider) {
    RedisCredentials credentials = provider.resolveCredentials().block(TOKEN_TIMEOUT);
    return provider.supportsStreaming() || credentials == null
        ? provider
        : new StaticCredentialsProvider(credentials);
  }

  @Override
  public boolean isFor(RedisConnectionFactory other) {
    return other == factory && factory.getNativeClient() == applications;
  }

  @Override
  public CompletableFuture<?> heartbeat() {
    List<CompletableFuture<?>> turns = new ArrayList<>();
    loops.forEach(loop -> turns.add(CompletableFuture.runAsync(() -> {}, loop)));
    return CompletableFuture.allOf(turns.toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public @Nullable Executor currentEventLoop() {
    for (EventExecutor loop : loops) {
      if (loop.inEventLoop()) {
        return loop;
      }
    }
    return null;
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public void close() {
    // Lettuce warns of a connection that is still closing when its client shuts down.
    nodes.forEach(LettuceNode::close);
    nodes.forEach(node -> node.closed().completeOnTimeout(null, 1, TimeUnit.SECONDS).join());
    client.shutdown();
    resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
  }
}
