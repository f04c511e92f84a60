package dev.ratelimit.internal.store.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.util.Assert;

/**
 * Routes calls in a Cluster over plain connections. Lettuce's Cluster client cannot serve: without
 * automatic reconnection, which would replay charges, it rejects every command for a node that it
 * is still connecting to.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class LettuceCluster implements Driver.Topology {

  private static final Pattern REDIRECTION = Pattern.compile("(MOVED|ASK) \\d+ (.*):(\\d+)");
  private static final int MAX_REDIRECTIONS = 5;

  private final LettuceScout scout;
  private final RedisClusterConfiguration servers;

  /** For each slot, {@code host:port}. */
  private final AtomicReferenceArray<@Nullable String> owners =
      new AtomicReferenceArray<>(SlotHash.SLOT_COUNT);

  private volatile List<RedisNode> known = List.of();
  private volatile boolean redirected;

  LettuceCluster(LettuceScout scout, RedisClusterConfiguration servers) {
    this.scout = scout;
    this.servers = servers;
  }

  @Override
  public @Nullable String ownerOf(int slot) {
    return owners.get(slot);
  }

  @Override
  public void refresh() {
    redirected = false;
    List<RedisNode> found = new ArrayList<>();
    for (RedisClusterNode node : scout.nodesOf(servers, known)) {
      String address = node.getUri().getHost() + ":" + node.getUri().getPort();
      found.add(nodeAt(address));
      node.forEachSlot(slot -> owners.set(slot, address));
    }
    known = found;
  }

  @Override
  public boolean mayBeStale() {
    return redirected;
  }

  private static RedisNode nodeAt(String address) {
    int colon = address.lastIndexOf(':');
    return new RedisNode(
        address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
  }

  /** A lane's connections: to its own shard, and to any that it is redirected to. */
  Driver.Connection connect() {
    return new Router();
  }

  private final class Router implements Driver.Connection {

    private final Map<String, CompletableFuture<LettuceNode>> nodes = new ConcurrentHashMap<>();
    private final List<StatefulRedisConnection<?, ?>> connections = new CopyOnWriteArrayList<>();
    private boolean closed;

    @Override
    public CompletableFuture<byte[]> run(
        Script script, boolean whole, byte[][] keys, byte[] argument) {
      int slot = SlotHash.getSlot(keys[0]);
      String owner = ownerOf(slot);
      Assert.state(owner != null, "The Cluster has named no primary for a key's slot");
      return runAt(
          owner, false, slot, MAX_REDIRECTIONS, node -> node.run(script, whole, keys, argument));
    }

    private CompletableFuture<byte[]> runAt(
        String address,
        boolean asking,
        int slot,
        int redirections,
        Function<LettuceNode, CompletableFuture<byte[]>> call) {
      CompletableFuture<LettuceNode> connected = nodes.get(address);
      return (connected != null ? connected : open(address))
          .thenCompose(
              node -> {
                if (asking) {
                  node.commands().asking();
                }
                return call.apply(node);
              })
          .exceptionallyCompose(
              failure -> {
                Matcher to = REDIRECTION.matcher(Link.messageOf(failure));
                if (redirections == 0 || !to.matches()) {
                  return CompletableFuture.failedFuture(failure);
                }
                // A redirection with no host means the same one.
                String host = to.group(2).isEmpty() ? nodeAt(address).getHost() : to.group(2);
                String target = host + ":" + to.group(3);
                boolean moved = to.group(1).equals("MOVED");
                if (moved) {
                  owners.set(slot, target);
                  redirected = true;
                }
                return runAt(target, !moved, slot, redirections - 1, call);
              });
    }

    private synchronized CompletableFuture<LettuceNode> open(String address) {
      Assert.state(!closed, "The connection was given up");
      return nodes.computeIfAbsent(
          address,
          absent ->
              scout
                  .connect(servers, nodeAt(address))
                  .thenApply(
                      connection -> {
                        connections.add(connection);
                        return new LettuceNode(connection.async(), connection::close);
                      }));
    }

    @Override
    public void writeTogether(Runnable runs) {
      connections.forEach(connection -> connection.setAutoFlushCommands(false));
      try {
        runs.run();
      } finally {
        for (StatefulRedisConnection<?, ?> connection : connections) {
          connection.setAutoFlushCommands(true);
          connection.flushCommands();
        }
      }
    }

    @Override
    public boolean wasNotSent(Throwable failure) {
      return LettuceNode.wasRejected(failure);
    }

    @Override
    public void close() {
      synchronized (this) {
        closed = true;
      }
      // Closing blocks, so it must not run as a callback on Lettuce's own threads.
      for (CompletableFuture<LettuceNode> node : nodes.values()) {
        if (node.handle((open, failure) -> failure == null).join()) {
          node.join().close();
        }
      }
    }
  }
}
