package dev.ratelimit.internal.store.redis.connection;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.util.Assert;

/**
 * Runs scripts, in order, over connections of its own that it opens in the background. It sends a
 * call again only where Redis certainly did not run it: the script was unknown, the slot had moved,
 * or the connection had closed beforehand.
 */
public final class Link {

  private static final Pattern REDIRECTION = Pattern.compile("(MOVED|ASK) \\d+ (.*):(\\d+)");
  private static final int MAX_RESENDS = 6;

  /** The same address is another destination once the application has another client. */
  private record Destination(Primaries primaries, Address address) {}

  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Run(LuaScript script, byte[][] keys, byte[][] arguments, int slot) {}

  private final Driver driver;
  private final Map<Destination, KeptNode> nodes = new ConcurrentHashMap<>();
  private volatile boolean closed;

  Link(Driver driver) {
    this.driver = driver;
  }

  /** Runs a script at the primary of its first key. Never blocks, and has no deadline. */
  public CompletableFuture<byte[]> run(LuaScript script, byte[][] keys, byte[]... arguments) {
    try {
      Primaries primaries = driver.primaries();
      var run = new Run(script, keys, arguments, ClusterSlotHashUtil.calculateSlot(keys[0]));
      return primaries.ownerOf(run.slot()) != null
          ? sendToOwner(run, primaries)
          : NotRun.ifFails(primaries.findUnknown())
              .thenCompose(found -> sendToOwner(run, primaries));
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(new NotRun(e));
    }
  }

  private CompletableFuture<byte[]> sendToOwner(Run run, Primaries primaries) {
    Address owner = primaries.ownerOf(run.slot());
    Assert.state(owner != null, "The Cluster has named no primary for a key's slot");
    return send(run, new Destination(primaries, owner), false, false, MAX_RESENDS);
  }

  private CompletableFuture<byte[]> send(
      Run run, Destination to, boolean whole, boolean asking, int resends) {
    KeptNode kept = nodeAt(to);
    return kept.send(node -> runOn(node, run, whole, asking))
        .exceptionallyCompose(
            failure -> {
              if (resends == 0) {
                return CompletableFuture.failedFuture(failure);
              }
              if (RedisErrors.says(failure, "NOSCRIPT")) {
                return send(run, to, true, asking, resends - 1);
              }
              if (wasAlreadyClosed(failure)) {
                drop(to, kept);
                return send(run, to, whole, asking, resends - 1);
              }
              Matcher redirection = REDIRECTION.matcher(RedisErrors.messageOf(failure));
              return redirection.matches()
                  ? redirect(run, to, redirection, resends - 1)
                  : CompletableFuture.failedFuture(failure);
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private CompletableFuture<byte[]> runOn(Node node, Run run, boolean whole, boolean asking) {
    checkOpen();
    if (asking) {
      node.ask("ASKING");
    }
    return node.run(run.script(), whole, run.keys(), run.arguments());
  }

  private static boolean wasAlreadyClosed(Throwable failure) {
    return (failure instanceof CompletionException ? failure.getCause() : failure)
        instanceof Node.AlreadyClosedException;
  }

  private CompletableFuture<byte[]> redirect(
      Run run, Destination from, Matcher redirection, int resends) {
    Address target =
        from.address().redirectedTo(redirection.group(2), Integer.parseInt(redirection.group(3)));
    boolean moved = redirection.group(1).equals("MOVED");
    if (moved) {
      from.primaries().moved(run.slot(), target);
    }
    return send(run, new Destination(from.primaries(), target), false, !moved, resends);
  }

  private void checkOpen() {
    if (closed) {
      throw new NotRun(new IllegalStateException("The connection was given up"));
    }
  }

  private KeptNode nodeAt(Destination to) {
    KeptNode kept = nodes.get(to);
    return kept != null && !kept.isLost() ? kept : dial(to);
  }

  private synchronized KeptNode dial(Destination to) {
    checkOpen();
    KeptNode kept = nodes.get(to);
    if (kept != null && kept.isLost()) {
      drop(to, kept);
    }
    return nodes.computeIfAbsent(
        to, absent -> new KeptNode(NotRun.ifFails(to.primaries().dial(to.address()))));
  }

  private void drop(Destination to, KeptNode kept) {
    if (nodes.remove(to, kept)) {
      kept.close();
    }
  }

  /** Writes the calls that the task makes all at once, where the client can. */
  public void sendTogether(Runnable calls) {
    nodes.values().forEach(node -> node.holdWrites(true));
    try {
      calls.run();
    } finally {
      nodes.values().forEach(node -> node.holdWrites(false));
    }
  }

  /**
   * Pings the idle connections and replaces those that are lost, so that no request finds one dead.
   * Those that lead to no present primary are closed instead.
   */
  synchronized void keepAlive(Primaries current, Duration timeout) {
    nodes.forEach(
        (to, kept) -> {
          if (closed || !kept.hasBeenIdle()) {
            return;
          }
          if (to.primaries() != current || !current.all().contains(to.address())) {
            drop(to, kept);
          } else {
            nodeAt(to).ping(timeout);
          }
        });
  }

  /** Calls that have not gone out yet never will. */
  public void close() {
    synchronized (this) {
      closed = true;
    }
    nodes.forEach(this::drop);
    driver.forget(this);
  }
}
